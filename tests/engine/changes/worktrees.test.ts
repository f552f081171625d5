import { existsSync, lstatSync, mkdirSync, readdirSync, readlinkSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { recordDelegation } from "../../support/crash-points.ts";
import { makeRepository } from "../../support/git.ts";
import { stored } from "../../support/journal.ts";
import { call, type FleetOptions, openFleet, type Scripts, scratchFolders } from "../../support/library.ts";
import { eventually, gate } from "../../support/wait.ts";

const TEXT = "one\n2\n3\n4\n5\n6\n7\n8\nnine\n";
const run = (command: string) => call("run_command", { command });
const edit = (old_text: string, new_text: string, path = "a.txt") => call("edit_file", { path, old_text, new_text });

async function openRepository(scripts: Scripts, { files, settings }: FleetOptions = {}, commits = true) {
  const fleet = await openFleet(scripts, {
    files: { "a.txt": TEXT, ...files },
    settings: { permissions: { mode: "all", ...settings?.permissions } },
  });
  const begin = (name: string, more = {}) =>
    fleet.session.delegate({ task: `@@${name} go`, isolation: "worktree", ...more });
  return {
    ...fleet,
    git: makeRepository(fleet, commits),
    begin,
    finish: async (name: string, more = {}) => (await begin(name, more)).result,
  };
}

test("a worktree starts from the present state, and its merge leaves the branch, index and stash alone", async () => {
  const command =
    "cat a.txt new.txt; git mv old.txt moved.txt; rm gone/x; printf '\\0\\1' > logo.bin; chmod +x run.sh; ln -s a.txt link; rm swap; mkdir swap; echo in > swap/file; git commit -qam mine";
  const files = { "old.txt": "old\n".repeat(9), "gone/x": "x", "run.sh": "true", swap: "file" };
  const { git, finish, write, read, heard, cwd, session } = await openRepository(
    { w: [run(command), edit("one", "ONE"), "ok"] },
    { files },
  );
  write("a.txt", "stashed");
  git("stash");
  write("a.txt", TEXT.replace("5", "staged"));
  git("add", "a.txt");
  write("new.txt", "untracked");
  const gitState = () =>
    ["ls-files --stage", "stash list", "show-ref", "worktree list"].map((args) => git(...args.split(" ")));
  const before = gitState();

  const report = await finish("w");
  expect(report).toMatchObject({
    status: "completed",
    files: ["a.txt", "gone/x", "link", "logo.bin", "moved.txt", "old.txt", "run.sh", "swap", "swap/file"],
  });
  expect(heard("w")).toMatch(/staged[\s\S]*untracked/);
  expect([read("a.txt"), read("logo.bin"), read("swap/file"), read("old.txt"), existsSync(join(cwd, "gone"))]).toEqual([
    TEXT.replace("5", "staged").replace("one", "ONE"),
    "\0\x01",
    "in\n",
    undefined,
    false,
  ]);
  expect([lstatSync(join(cwd, "run.sh")).mode & 0o100, readlinkSync(join(cwd, "link"))]).toEqual([0o100, "a.txt"]);

  await session.command("/agents undo a1");
  await session.close();
  expect([gitState(), git("status", "--porcelain")]).toEqual([before, "M  a.txt\n?? new.txt\n"]);
});

test("a conflict changes nothing and keeps both sides, and a resume resolves its markers", async () => {
  const slow = gate();
  const w = [
    edit("one", "THEIRS"),
    call("create_file", { path: "b.txt", content: "b" }),
    slow.before("ok"),
    "I changed nothing.",
    edit("<<<<<<< parent\nOURS\n=======\nTHEIRS\n>>>>>>> agent", "BOTH"),
    "resolved",
  ];
  const { git, begin, write, read, session, heard } = await openRepository({ w });
  write("untracked.txt", "mine");
  const agent = await begin("w");
  await slow.reached;
  write("a.txt", TEXT.replace("one", "OURS"));
  slow.open();
  const { status, reason } = await agent.result;
  const [branch] = /flotilla\/\S+/.exec(reason);
  expect([status, reason, read("a.txt"), read("b.txt")]).toEqual([
    "failed",
    expect.stringMatching(/conflict with others in a\.txt.*\na\.txt, line 1:\n<{7} parent\nOURS\n={7}\nTHEIRS\n/),
    TEXT.replace("one", "OURS"),
    undefined,
  ]);
  expect(git("show", `${branch}:a.txt`)).toContain("THEIRS");
  expect(git("diff", "--name-only", "HEAD", branch)).toBe("a.txt\nb.txt\n");
  expect(await session.command("/agents diff a1")).toMatch(/-one\n\+THEIRS[\s\S]*not merged/);
  await expect(session.command("/agents undo a1")).rejects.toThrow("never merged");

  const resume = async () => (await session.delegate({ resume: "a1", task: "go on" })).result;
  expect((await resume()).reason).toContain("a.txt still has conflict markers");
  expect([heard("w"), read("a.txt")]).toEqual([
    expect.stringContaining("These files conflict: a.txt"),
    TEXT.replace("one", "OURS"),
  ]);
  expect((await resume()).status).toBe("completed");
  await session.close();
  expect([read("a.txt"), read("b.txt"), git("branch")]).toEqual([TEXT.replace("one", "BOTH"), "b", "* main\n"]);
});

/** The agent runs one command, and meanwhile the user changes the same files. Later steps follow at each resume. */
async function openConflict(command: string, files: Record<string, string>, later: Scripts[string]) {
  const slow = gate();
  const fleet = await openRepository({ w: [run(command), slow.before("ok"), ...later] }, { files });
  const conflict = async (meanwhile: () => void) => {
    const agent = await fleet.begin("w");
    await slow.reached;
    meanwhile();
    slow.open();
    return /flotilla\/\S+/.exec((await agent.result).reason)[0];
  };
  const resume = async () => (await fleet.session.delegate({ resume: "a1", task: "go on" })).result;
  return { ...fleet, conflict, resume };
}

test("a conflict without markers keeps both versions, and is not merged until the agent has chosen", async () => {
  const { conflict, resume, write, read, git } = await openConflict(
    "printf 'AGENT\\0' > i.png; echo more >> old.txt",
    { "i.png": "\0", "old.txt": "old\n" },
    ["I changed nothing.", run("mv i.png~agent i.png; rm old.txt~agent"), "chosen"],
  );
  await conflict(() => [write("i.png", "USER\0"), git("rm", "old.txt")]);
  expect((await resume()).reason).toContain("i.png~agent is one side of a conflict");
  expect((await resume()).files).toEqual(["i.png"]);
  expect([read("i.png"), read("old.txt")]).toEqual(["AGENT\0", undefined]);
});

test.each([
  ["committed on", ["commit", "--allow-empty", "-m", "mine"], "main"],
  ["checked out", ["status"], undefined],
])("a branch that the user has %s is theirs, and outlives the merge", async (_, use, back) => {
  const { conflict, resume, write, git, session } = await openConflict("echo agent > a.txt", {}, [
    run("echo both > a.txt"),
    "resolved",
  ]);
  const branch = await conflict(() => [write("a.txt", "user\n"), git("commit", "-am", "user")]);
  git("switch", branch);
  git(...use);
  const tip = git("rev-parse", "HEAD");
  if (back) git("switch", back);
  expect((await resume()).status).toBe("completed");
  await session.close();
  expect(git("rev-parse", branch)).toBe(tip);
});

test("the branch takes files through the repository's filters", async () => {
  const files = { ".gitattributes": "secret filter=crypt\n" };
  const { conflict, write, git } = await openConflict("echo agent > a.txt; echo password > secret", files, []);
  git("config", "filter.crypt.clean", "tr a-z n-za-m");
  const branch = await conflict(() => write("a.txt", "user\n"));
  expect(git("show", `${branch}:secret`)).toBe("cnffjbeq\n");
});

test.each([
  ["git switch -qc side; echo x > a.txt; git commit -qam x; git switch -q -", "it left work in refs/heads/side"],
  ["echo x > a.txt; git stash", "it left work in refs/stash"],
  ["touch $'caf\\xe9'", "is not UTF-8"],
])("work that a merge would lose stops it: %s", async (command, reason) => {
  const { finish, git } = await openRepository({ w: [run(command), "ok"] });
  git("config", "user.name", "Local");
  git("config", "user.email", "local@example.test");
  expect(await finish("w")).toMatchObject({ status: "failed", reason: expect.stringContaining(reason) });
});

test("a check there finds the dependencies, a monorepo's own packages, and no other ignored file", async () => {
  const files = {
    ".gitignore": "node_modules/\n.env\nout/\n",
    ".env": "SECRET",
    "node_modules/dep/index.js": "dep",
    "packages/lib/index.js": "old",
  };
  const w = [
    edit("old", "new", "packages/lib/index.js"),
    call("create_file", { path: "out/report.md", content: "kept" }),
    "ok",
  ];
  const { finish, cwd, read, session } = await openRepository({ w }, { files });
  mkdirSync(join(cwd, "node_modules/@own"));
  symlinkSync("../../packages/lib", join(cwd, "node_modules/@own/lib"));
  const check = "grep dep node_modules/dep/index.js && grep new node_modules/@own/lib/index.js && [ ! -e .env ]";
  expect(await finish("w", { check })).toMatchObject({
    status: "completed",
    files: ["out/report.md", "packages/lib/index.js"],
  });
  await session.close();
  expect([read("node_modules/dep/index.js"), read("out/report.md")]).toEqual(["dep", "kept"]);
});

test("a path into the parent's workspace means the copy, and a deny rule holds in both", async () => {
  const scripts: Scripts = {};
  const { finish, cwd, read, heard } = await openRepository(scripts, {
    files: { "keys/a": "hunter2" },
    settings: { permissions: { deny: ["read_file(keys/**)"] } },
  });
  scripts.w = [
    edit("one", "ONE", join(cwd, "a.txt")),
    call("read_file", { path: "keys/a" }),
    run(`cat ${cwd}/keys/a`),
    () => `ONE is there: ${read("a.txt").includes("ONE")}`,
  ];
  expect((await finish("w")).result).toBe("ONE is there: false");
  expect(heard("w")).not.toContain("hunter2");
});

test("a merge waits for another's claim, and takes in nothing outside its own paths", async () => {
  const slow = gate();
  const { begin, finish, session, read } = await openRepository({
    holder: [slow.before("ok")],
    w: [edit("one", "ONE"), "ok"],
    stray: [run("touch elsewhere"), "ok"],
  });
  await session.delegate({ task: "@@holder go", paths: ["a.txt"] });
  const agent = await begin("w");
  await eventually(() => session.report().agents[1].reason?.includes("the claim of a1"));
  slow.open();
  expect([(await agent.result).status, read("a.txt")]).toEqual(["completed", TEXT.replace("one", "ONE")]);
  expect((await finish("stray", { paths: ["src"] })).reason).toMatch(
    /elsewhere is outside its paths.*Nothing was merged/,
  );
});

test("a command's change that keeps a file's size and time is merged all the same", async () => {
  const { finish, read } = await openRepository({
    w: [run("touch -r a.txt t; printf ONE | dd of=a.txt conv=notrunc; touch -r t a.txt; rm t"), "ok"],
  });
  expect([(await finish("w")).files, read("a.txt")]).toEqual([["a.txt"], TEXT.replace("one", "ONE")]);
});

test("a repository with no commit works, and so does a change in a submodule", async () => {
  const empty = await openRepository({ w: [edit("one", "ONE"), "ok"] }, {}, false);
  expect([(await empty.finish("w")).status, empty.read("a.txt")]).toEqual(["completed", TEXT.replace("one", "ONE")]);

  const outer = await openRepository(
    { w: [edit("one", "ONE"), "ok"], inside: [run("touch lib/new"), "ok"] },
    { files: {} },
  );
  outer.write("lib/code", "code");
  makeRepository({ ...outer, cwd: join(outer.cwd, "lib") });
  outer.git("add", "lib");
  expect((await outer.finish("w")).status).toBe("completed");
  expect((await outer.finish("inside")).files).toEqual(["lib/new"]);
  expect(outer.read("lib/code")).toBe("code");
});

test("cut at any commit, or in the middle of the merge, the tree ends whole", async () => {
  const folders = scratchFolders({ "a.txt": TEXT, "b.txt": "b" });
  const { cwd, read, write } = folders;
  makeRepository(folders);
  const scripts = { w: [{ calls: [edit("one", "ONE"), edit("b", "B", "b.txt")].flatMap(({ calls }) => calls) }, "ok"] };
  const { crashPoints, goOn } = await recordDelegation(folders, scripts, { task: "@@w go", isolation: "worktree" });
  const halfMade = crashPoints
    .filter((restore) => restore() ?? read("b.txt") === "B")
    .slice(0, 1)
    .map((restore) => () => restore() ?? write("b.txt", "b"));
  for (const restore of [...crashPoints, ...halfMade]) {
    restore();
    expect([(await goOn())?.status, read("a.txt"), read("b.txt"), readdirSync(cwd).length]).toEqual([
      "completed",
      TEXT.replace("one", "ONE"),
      "B",
      3,
    ]);
  }
  expect(halfMade).toHaveLength(1);
});

test("a steer that comes after a crash and a merge does not set the agent to work in its parent's files", async () => {
  const folders = scratchFolders({ "a.txt": TEXT });
  makeRepository(folders);
  const scripts = { w: [edit("one", "ONE"), "ok", edit("nine", "NINE"), "ok"] };
  const { crashPoints, goOn } = await recordDelegation(folders, scripts, { task: "@@w go", isolation: "worktree" });
  expect(crashPoints.some((restore) => restore() ?? stored(folders.home, "batch_ended").length > 0)).toBe(true);
  const agent = await goOn((session) => session.command("/agents steer a1 Also change nine."));
  expect([agent?.status, folders.read("a.txt")]).toEqual(["completed", TEXT.replace("one", "ONE")]);
});

test("each diff stands under its own file, also after a file that became a link", async () => {
  const { session, finish } = await openRepository(
    { w: [run("rm a.txt; ln -s b.txt a.txt; echo new > b.txt"), "ok"] },
    { files: { "b.txt": "old\n" } },
  );
  await finish("w", { check: "false" });
  expect(await session.command("/agents diff a1")).toMatch(/-nine[\s\S]*\+link to b\.txt[\s\S]*-old\n\+new/);
});

test("ten agents that edit one file at once all land, beside edits that git was told to overlook, in the file's line ends", async () => {
  const lines = Array.from({ length: 11 }, (_, index) => `line ${index}.\r\n-\r\n-\r\n`);
  const scripts = Object.fromEntries(
    lines.map((_, index) => [`w${index}`, [edit(`line ${index}.`, `LINE ${index}.`), "ok"]]),
  );
  const { git, finish, read, write } = await openRepository(scripts);
  git("config", "core.autocrlf", "input");
  write("a.txt", lines.join(""));
  git("commit", "-am", "Lines");
  git("update-index", "--skip-worktree", "a.txt");
  write("a.txt", lines.join("").replace("line 10", "LINE 10"));
  await Promise.all(lines.slice(1).map((_, index) => finish(`w${index}`)));
  expect(read("a.txt")).toBe(lines.join("").toUpperCase());
});

test.each([
  ["git checkout -qb other main", /switched or reset its worktree/],
  ["sed -i s/one/ONE/ a.txt; git commit -qam mine; git checkout -q --detach HEAD^", /switched or reset its worktree/],
  ["sed -i s/x/y/ locked.txt", /edit_file\(locked.txt\) denies/],
])("after %s, nothing is merged", async (command, cause) => {
  const settings = { permissions: { deny: ["edit_file(locked.txt)"] } };
  const w = [run(`git config user.name T; git config user.email t@example.test; ${command}`), "ok"];
  const { finish, write, read } = await openRepository({ w }, { files: { "locked.txt": "x" }, settings });
  write("notes.md", "mine");
  expect([(await finish("w")).reason, read("notes.md"), read("locked.txt")]).toEqual([
    expect.stringMatching(cause),
    "mine",
    "x",
  ]);
});

test("a file that it has git forget stays, and the ignored files that it made are kept aside", async () => {
  const w = [
    run("git rm -q --cached .env; printf '.env\\nout\\n' > .gitignore; mkdir out; echo made > out/report"),
    "ok",
  ];
  const main = [
    call("delegate_task", { task: "@@w go", description: "job", isolation: "worktree", background: false }),
    "ok",
  ];
  const { session, read, heard } = await openRepository({ main, w }, { files: { ".env": "KEY" } });
  await session.send("go");
  await session.close();
  const [, folder] = /ignored files, which are in (\S+):/.exec(heard("main"));
  expect([read(".env"), read(`${folder}/out/report`)]).toEqual(["KEY", "made\n"]);
});

test("a resume does not let work past its check", async () => {
  const { finish, session, read } = await openRepository({ w: [edit("one", "BROKEN"), "ok"] });
  await finish("w", { check: "false" });
  expect([(await (await session.delegate({ resume: "a1", task: "again" })).result).status, read("a.txt")]).toEqual([
    "failed",
    TEXT,
  ]);
});

test("the user's stash is out of an isolated agent's reach", async () => {
  const { finish, git, write, heard } = await openRepository({
    w: [run("git stash list"), run("true && git -C . stash pop"), "ok"],
  });
  write("a.txt", "stashed");
  git("stash");
  await finish("w");
  expect([heard("w"), git("stash", "list")]).toEqual([
    expect.stringMatching(/No stash entries/),
    expect.stringContaining("stash@{0}"),
  ]);
});

test("nothing of a merged worktree reaches the user's .git, and large build output is not kept", async () => {
  const w = [
    run("test -s data.bin && git status --porcelain && mkdir out && head -c 6000000 /dev/zero > out/big"),
    edit("one", "ONE"),
    "ok",
  ];
  const main = [call("delegate_task", { task: "@@w go", isolation: "worktree", background: false }), "ok"];
  const { session, git, write, heard, home } = await openRepository({ main, w }, { files: { ".gitignore": "out\n" } });
  write("data.bin", Buffer.alloc(17 * 2 ** 20));
  write("draft.txt", "not committed");
  for (const setting of ["clean=false", "smudge=false", "required=true"])
    git("config", ...`filter.x.${setting}`.split("="));
  write(".git/info/attributes", "* filter=x\n");
  const objects = git("count-objects", "-v");

  expect((await session.send("go")).agents).toMatchObject([{ status: "completed", files: ["a.txt"] }]);
  await session.close();
  expect([git("count-objects", "-v"), heard("main")]).toEqual([
    objects,
    expect.stringContaining("too large to keep is deleted: out/"),
  ]);
  expect(readdirSync(home, { recursive: true }).filter((path) => /big|objects/.test(String(path)))).toEqual([]);
});

test("the work of an agent that fails is on a branch of the user's, and a change to a large file is refused by name", async () => {
  const scripts = { w: [edit("one", "ONE"), "ok"], large: [run("echo more >> data.bin"), "ok"] };
  const { finish, session, git, write } = await openRepository(scripts);
  write("data.bin", Buffer.alloc(17 * 2 ** 20));
  await finish("w", { check: "false" });
  expect((await finish("large")).reason).toMatch(/^data\.bin is larger than 16 MB/);
  await session.settle();
  expect(git("show", `${git("branch", "--list", "flotilla/*").trim()}:a.txt`)).toContain("ONE");
  expect(git("fsck", "--no-dangling")).toBe("");
});
