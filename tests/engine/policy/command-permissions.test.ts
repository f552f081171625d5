import { describe, expect, test } from "vitest";
import { COMMIT_ALL, createFile, editFile, openTools, runCommand, type ToolsOptions } from "../../support/tools.ts";

const files = {
  "a.txt": "one/two\n",
  ".env": "TOKEN=hunter2\n",
  "secrets/key.pem": "hunter2\n",
  "src/b.txt": "b\n",
  "../outside/o.txt": "o\n",
  "../home/notes.txt": "n\n",
};
const links = { out: "../outside", alias: ".env" };

async function openRepository(options: ToolsOptions) {
  const driver = await openTools({ files, links, answer: "no", ...options });
  driver.shell(COMMIT_ALL);
  return driver;
}

/** All in one session: nothing that is free changes a file, and every question is answered no. */
function judge(title: string, permissions: ToolsOptions["permissions"], verdict: string, commands: string[]) {
  test(title, async () => {
    const { verdictOn } = await openRepository({ permissions });
    for (const command of commands) expect.soft(await verdictOn(runCommand(command)), command).toBe(verdict);
  });
}

describe("in auto mode", () => {
  judge("read-only commands run", {}, "runs", [
    "ls -la src",
    "cat a.txt src/*.txt",
    "head -n 1 a.txt | wc -c",
    "grep -rn 'one|two; touch x' .",
    "find . -name '*.txt' | sort | uniq -c",
    "sed -n 1,5p a.txt",
    "cd src && ls",
    "cd src && ls ..",
    "cd src; cat ../a.txt; cd ..; ls",
    "(cd src && wc < ../a.txt) && ls",
    "test -f a.txt && echo yes || echo no",
    "ls nope 2>/dev/null; ls nope 2>&1",
    "wc -l < a.txt",
    "cat <<EOF\nhello\nEOF",
    "grep one <<< one",
    'echo "$HOME" "$(pwd)"',
    "git status --short && git diff && git log --oneline -3",
    "git branch --show-current",
  ]);

  judge("a glob that could become an option asks", {}, "asks", [
    "rg one *",
    "find . *",
    "sort *.txt",
    "cut -d -d out/o.txt",
    "cut -- -d out/o.txt",
  ]);

  test("a glob runs until a file is named like an option", async () => {
    const { verdictOn, write } = await openRepository({});
    expect(await verdictOn(runCommand("grep one *.txt"))).toBe("runs");
    write("-R.txt", "");
    expect(await verdictOn(runCommand("grep one *.txt"))).toBe("asks");
    expect(await verdictOn(runCommand("grep one ./*.txt"))).toBe("runs");
  });

  test("git does not take a folder that an agent wrote for a repository", async () => {
    const { use, write, read } = await openRepository({});
    write("e/HEAD", "ref: refs/heads/main\n");
    write("e/objects/x", "");
    write("e/refs/x", "");
    write(
      "e/config",
      "[core]\nrepositoryformatversion = 0\nbare = false\nworktree = .\nfsmonitor = touch ../ran; false\n",
    );
    expect((await use(runCommand("cd e && git status"))).text).toContain("cannot use bare repository");
    expect(read("ran")).toBeUndefined();
  });

  const denyEnv = { deny: ["read_file(.env)"] };
  judge("with a denied file, git asks before it shows content", denyEnv, "asks", [
    "git show",
    "git diff HEAD",
    "git log -p",
    "git diff --stat -p",
  ]);
  judge("with a denied file, git still lists", denyEnv, "runs", [
    "git status --porcelain",
    "git log --oneline",
    "git diff --stat",
    "git diff a.txt",
  ]);

  judge("a slash that is no path does not ask", {}, "runs", ["cut -d/ -f1 a.txt", "grep -c '//' a.txt"]);

  judge("a command asks if any part of it may change something", {}, "asks", [
    "ls && touch x",
    "ls; touch x",
    "false || touch x",
    "ls\ntouch x",
    "ls & touch x",
    "ls | tee x",
    "(touch x)",
    "{ ls; touch x; }",
    "if true; then touch x; fi",
    "for name in x; do touch $name; done",
    "echo $(touch x)",
    "echo `touch x`",
    "cat <(touch x)",
    "cat <<EOF\n$(touch x)\nEOF",
    "echo hi > x",
    "echo hi >> a.txt",
    "ls &> x",
    "> a.txt",
    "{ ls; } > x",
    "echo x | xargs touch",
    "bash -c 'touch x'",
    "PATH=. ls",
    "./ls",
    "$EDITOR a.txt",
  ]);

  judge("a reading program asks when an option makes it write or run something", {}, "asks", [
    "find . -name x -delete",
    "find . -name a.txt -exec touch x ';'",
    "sed -i s/one/1/ a.txt",
    "sed -n 'w x' a.txt",
    "sort -o x a.txt",
    "uniq a.txt x",
    "git diff --output=x",
    "git -c core.pager=cat log",
    "git branch new",
    "git add .",
  ]);

  judge("reading outside the workspace asks", {}, "asks", [
    "cat ../outside/o.txt",
    "cat ~/notes.txt",
    'cat "$HOME/notes.txt"',
    "cat out/o.txt",
    "cat o*/o.txt",
    "cat < ../outside/o.txt",
    "ls ..",
    "cd .. && ls",
    "ls .. && cd src",
    "cd nope; ls ..",
    "cd a.txt; ls ..",
    "(cd src); ls ..",
    "cd src | ls ..",
    "cd src & ls ..",
    "cd src <nope; ls ..",
    "false && cd src; ls ..",
    "false && cd src || ls ..",
    "true || cd src && ls ..",
    "if false; then cd src; fi; ls ..",
    "cd src && cat ../../outside/o.txt",
    "grep -r o ../outside",
    "grep --file=../outside/o.txt a.txt",
    "echo ../outside/*",
  ]);
});

describe("with allow rules", () => {
  const permissions = { allow: ["run_command(touch -c *)", "run_command(mkdir -p src)"] };

  judge("a command runs if each part is allowed or read-only", permissions, "runs", [
    "touch -c x",
    "mkdir  -p 'src'",
    "cd src && touch -c x 2>&1 | tail -1",
    "touch -c x && mkdir -p src",
  ]);

  judge("a wildcard does not reach into another part", permissions, "asks", [
    "mkdir -p src other",
    "touch -c x && touch y",
    "touch -c x; touch y",
    "touch -c x\ntouch y",
    "touch -c $(touch y)",
    "touch -c x > ../outside/y",
    "touch -c x > .git/y",
    "PATH=. touch -c x",
  ]);

  judge("in ask mode even a read-only part needs a rule", { ...permissions, mode: "ask" }, "asks", ["touch -c x; ls"]);
});

describe("a rule on a git subcommand", () => {
  const permissions = { allow: ["run_command(git add *)"], deny: ["run_command(git tag*)"] };

  judge("denies through all of git's own options", permissions, "is denied", [
    "git -C . tag x",
    "git -c a.b=c --no-pager --git-dir .git --work-tree=. tag x",
    "env git -C src -C .. tag x",
  ]);
  judge("allows through the harmless ones", permissions, "runs", [
    "git add",
    "git -C src add .",
    "git --no-pager -c user.name=A add tag",
  ]);
  judge("does not allow through the others", permissions, "asks", [
    "git -c core.fsmonitor=x add .",
    "git -C ../outside add .",
    "git -C out add .",
    "git -C $HOME add .",
    "git --git-dir=x add .",
  ]);
});

test.each([
  [`git add -A && git -C . commit -m "$(cat <<'EOF'\nFix it\nEOF\n)"`, ["git add *", "git commit *"]],
  ["npm run build -- --watch", ["npm run build *"]],
  ["rm -rf build", ["rm -rf build"]],
  ["git -c core.editor=x commit", ["git -c core.editor=x commit"]],
])("the approval of `%s` offers the rules %j", async (command, patterns) => {
  const { use, questions } = await openRepository({});
  await use(runCommand(command));
  expect(questions[0]?.rules).toEqual(patterns.map((pattern) => `run_command(${pattern})`));
});

describe("with deny rules, in mode all and with every command allowed", () => {
  const permissions = {
    mode: "all" as const,
    allow: ["run_command"],
    deny: ["run_command(rmdir *)", "read_file(.env)", "read_file(secrets/**)", "edit_file(a.txt)"],
  };

  judge("a denied command is found wherever it stands", permissions, "is denied", [
    "rmdir x",
    "ls && rmdir x",
    "echo $(rmdir x)",
    "'rmdir'   x",
    "/bin/rmdir x",
    "A=1 rmdir x",
    "env A=1 rmdir x",
    "echo x | xargs rmdir -v",
    "bash -c 'ls; rmdir x'",
  ]);

  judge("a command that names a denied path is denied", permissions, "is denied", [
    "cat .env",
    "cat ./src/../.env",
    "cat '.e'nv",
    "cat .e*",
    "cat .{env,other}",
    "cat alias",
    "cat < .env",
    'cat "$PWD/.env"',
    "cp .env plain.txt",
    "source .env",
    "grep --file=.env a.txt",
    "git show HEAD:.env",
    "cd secrets && cat key.pem",
    "cat */key.pem",
    "bash -c 'cat .env'",
    `node -p "fs.readFileSync('.env', 'utf8')"`,
    "echo new > a.txt",
  ]);

  judge("other commands run", permissions, "runs", ["echo rmdir x", "cat a.txt", "ls .env.example", "ls -a"]);

  judge("in auto mode a search of folders that hold a denied file asks", { deny: ["read_file(.env)"] }, "asks", [
    "grep -r TOKEN .",
    "grep -rn TOKEN",
    "git grep TOKEN",
  ]);

  test("the user's own /bg command is denied too", async () => {
    const { session } = await openTools({ permissions });
    await expect(session.command("/bg rmdir x")).rejects.toThrow("run_command(rmdir *)");
  });
});

describe("the git guard", () => {
  const permissions = { mode: "all" as const, allow: ["run_command(git *)"] };
  const edit = editFile("a.txt", "one", "1");
  const discard = runCommand("git checkout .");

  test("asks before each command that would discard another agent's work, whatever is allowed", async () => {
    const { subAgent, verdictOn, read } = await openRepository({ permissions });
    await subAgent().use(edit);
    for (const command of [
      "git stash",
      "git stash push -u",
      "git reset --hard",
      "git checkout .",
      "git checkout -- a.txt",
      "git restore .",
      "git clean -fd",
      "git -C . reset HEAD --hard",
      "git status && git stash",
      "bash -c 'git restore .'",
    ]) {
      expect.soft(await verdictOn(runCommand(command)), command).toBe("asks");
    }
    expect(read("a.txt")).toBe("1/two\n");
  });

  test("lets other git commands run", async () => {
    const { subAgent, verdictOn } = await openRepository({ permissions });
    await subAgent().use(edit);
    for (const rest of ["stash list", "clean -n", "add .", "restore --staged .", "reset", "checkout -b topic"]) {
      expect.soft(await verdictOn(runCommand(`git ${rest}`)), rest).toBe("runs");
    }
  });

  test("names the agent, can be passed only once, and asks again the next time", async () => {
    const { subAgent, use, questions, read } = await openRepository({ permissions, answer: "once" });
    const helper = subAgent({ description: "Fix the count" });
    for (let round = 0; round < 2; round++) {
      await helper.use(edit);
      await use(discard);
      expect(read("a.txt")).toBe(files["a.txt"]);
    }
    const question = { text: expect.stringMatching(/a1 .*Fix the count/), options: ["once", "no"] };
    expect(questions).toMatchObject([question, question]);
  });

  test.each([
    ["a new file", createFile("new.txt")],
    ["a change made by a command", runCommand("echo 1 > a.txt")],
  ])("keeps a sub-agent from discarding the main agent's work: %s", async (_, change) => {
    const { subAgent, use } = await openRepository({ permissions });
    await use(change);
    expect(await subAgent().verdictOn(runCommand("git checkout . && git clean -f"))).toBe("asks");
  });

  test("still asks when the agent has since edited the same file itself", async () => {
    const { subAgent, use, verdictOn } = await openRepository({ permissions });
    await subAgent().use(edit);
    await use(editFile("a.txt", "two", "2"));
    expect(await verdictOn(discard)).toBe("asks");
  });

  test("does not ask about the agent's own changes, or work that has been committed", async () => {
    const { subAgent, use, verdictOn, shell } = await openRepository({ permissions });
    await subAgent().use(edit);
    shell(COMMIT_ALL);
    await use(editFile("src/b.txt", "b", "mine"));
    expect(await verdictOn(discard)).toBe("runs");
  });

  test("denies when nobody is there to ask", async () => {
    const { subAgent, use, read } = await openRepository({ permissions, answer: undefined });
    await subAgent().use(edit);
    expect((await use(discard)).text).toMatch(/Denied.*work of a1/);
    expect(read("a.txt")).toBe("1/two\n");
  });
});

test.each([
  ["auto", "echo $("],
  ["all", "echo $("],
  ["all", "( "],
])("in %s mode, `%s` nested too deeply to check is refused with a way out", async (mode, opening) => {
  const { use } = await openTools({ permissions: { mode, deny: ["run_command(rm *)"] } });
  expect(await use(runCommand(`${opening.repeat(2000)}rm x${" )".repeat(2000)}`))).toMatchObject({
    started: false,
    text: expect.stringContaining("nested too deeply to be checked. Put it in a script file."),
  });
});
