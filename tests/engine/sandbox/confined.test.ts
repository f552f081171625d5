// Commands in the real sandbox.

import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { openWorld } from "../../support/cli.ts";
import { stored } from "../../support/journal.ts";
import { call, delegate, scratchFolders } from "../../support/library.ts";
import { openSetup } from "../../support/setups.ts";
import { COMMIT_ALL, runCommand } from "../../support/tools.ts";
import { eventually, gate, never } from "../../support/wait.ts";
import { openSandboxed, useRealDisk, whyNoSandbox } from "./support.ts";

useRealDisk();

const reason = whyNoSandbox();
beforeEach(({ skip }) => skip(reason !== undefined, reason));

/** A script hides its paths from the rules, which leaves them to the sandbox. */
const SCRIPT = runCommand("sh script.sh");
const writing = (...paths: string[]) =>
  paths.map((path) => `mkdir -p $(dirname ${path}); echo x >> ${path}`).join("\n");

test("an agent with the shell is told of the walls beforehand, in mode auto only", async () => {
  const { use, heard, session } = await openSandboxed();
  await use(runCommand("true"));
  await session.command("/permissions all");
  await use(runCommand("true"));

  expect(heard("main").match(/It is \d{4}-.*/g)).toEqual([
    expect.stringContaining("each new host"),
    expect.not.stringContaining("sandbox"),
  ]);
});

test("a command runs unasked, and writes only to the workspace and its temporary folder", async () => {
  const closed = ["../outside", ".git/hook", ".flotilla/config.yaml", "lib/.git/hook"];
  const script = `${writing("made", ...closed, "$TMPDIR/t")}\ncat $TMPDIR/t; echo "temp=$TMPDIR"`;
  const { use, read, cwd, session } = await openSandboxed({ files: { "script.sh": script, "lib/.git/HEAD": "" } });
  const { text } = await use(SCRIPT);
  expect(text).toContain("[exit code 0, in the sandbox]");
  expect(text).toContain("unsandboxed: true");
  expect(read("made")).toBe("x\n");
  expect(closed.filter(read)).toEqual([]);
  expect(readdirSync(cwd).sort()).toEqual(["lib", "made", "script.sh"]);

  const temp = /temp=(.*)/.exec(text)?.[1] ?? "";
  expect(read(join(temp, "t"))).toBe("x\n");
  expect(await session.command("/permissions")).toContain("Sandbox: in force");
  await session.close();
  expect(existsSync(temp)).toBe(false);
});

test("denied files, keys and the user's secrets cannot be read or changed", async () => {
  const secrets = ["sub/.env", "private/a", "../home/.ssh/id", "../home/.flotilla/keys"];
  const files = {
    ...Object.fromEntries(secrets.map((path) => [path, "SECRET"])),
    "a.lock": "open",
    "script.sh": `cat ${secrets.join(" ")} a.lock\n${writing(...secrets, "a.lock")}\nmv sub moved`,
  };
  const deny = ["read_file(.env)", "read_file(private/**)", "edit_file(*.lock)"];
  const { use, read } = await openSandboxed({ files, permissions: { deny } });
  const { text } = await use(SCRIPT);
  expect(text).toContain("open");
  expect(text).not.toContain("SECRET");
  expect([...secrets, "a.lock"].map(read)).toEqual([...secrets.map(() => "SECRET"), "open"]);
});

test("an imported ask rule closes its path, and a command that an imported rule allows stays in the sandbox", async () => {
  const permissions = { ask: ["Edit(/a.lock)"], allow: ["Bash(sh:*)"] };
  const files = {
    ".claude/settings.json": JSON.stringify({ permissions }),
    "a.lock": "open",
    "script.sh": writing("a.lock", "made", ".claude/x", "../outside"),
  };
  const { session, read } = await openSetup(
    { main: [SCRIPT, "done"] },
    { files, settings: { permissions: { mode: "ask", sandbox: true } } },
  );
  await session.send("go");
  expect(["a.lock", "made", ".claude/x", "../outside"].map(read)).toEqual(["open", "x\n", undefined, undefined]);
});

test("there is no network, until the user lets the command out", async () => {
  let visits = 0;
  const server = createServer((socket) => socket.end(String(++visits))).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const command = `node -e "net.connect(${(server.address() as AddressInfo).port}, '127.0.0.1').resume()"`;
  const { use, questions } = await openSandboxed({ answer: "once" });

  expect(await use(runCommand(command))).toMatchObject({ ok: false, text: expect.stringContaining("unsandboxed") });
  expect([visits, questions.length]).toEqual([0, 0]);
  expect(await use(runCommand(command, { unsandboxed: true }))).toMatchObject({ text: "[exit code 0]" });
  expect([visits, questions.length]).toEqual([1, 1]);
});

test("allowed commands and the other modes are as without it", async () => {
  const { use, verdictOn, session } = await openSandboxed({
    answer: "no",
    permissions: { allow: ["run_command(touch allowed)"], deny: ["run_command(rm *)"] },
  });
  expect((await use(runCommand("touch allowed"))).text).toBe("[exit code 0]");
  expect((await use(runCommand("cd . && git status"))).text).toContain("in the sandbox");
  expect(await verdictOn(runCommand("cd . && git status", { unsandboxed: true }))).toBe("asks");
  expect(await verdictOn(runCommand("rm allowed"))).toBe("is denied");
  await session.command("/permissions ask");
  expect(await verdictOn(runCommand("touch a"))).toBe("asks");
  await session.command("/permissions all");
  expect((await use(runCommand("touch a"))).text).toBe("[exit code 0]");
  await session.command("/permissions auto");
  await session.command("/code plan");
  expect(await verdictOn(runCommand("touch a"))).toBe("is denied");
});

test("an agent writes only in its paths, others stay out, and the git guard still asks", async () => {
  const hold = gate();
  const { subAgent, read, write, shell, session, heard } = await openSandboxed({
    answer: "no",
    files: { "[a]/kept": "", "b/kept": "", "script.sh": writing("'[a]/'$1", "b/$1") },
    scripts: { owner: [runCommand("sh script.sh owner"), hold.before("done")] },
  });
  shell(COMMIT_ALL);
  const { result } = await session.delegate({ task: "@@owner", paths: ["[a]"] });
  await hold.reached;
  const { use, verdictOn } = subAgent();
  await use(runCommand("sh script.sh other"));
  expect(["[a]/owner", "b/owner", "[a]/other", "b/other"].filter(read)).toEqual(["[a]/owner", "b/other"]);
  write("b/kept", "changed");
  expect(await verdictOn(runCommand("git clean -fd"))).toBe("asks");
  hold.open();
  await result;
  expect(heard("owner")).toContain("in the sandbox");
});

test("cleaning away ignored files asks, since no snapshot holds them", async () => {
  const { verdictOn } = (await openSandboxed({ answer: "no" })).subAgent();
  expect(await verdictOn(runCommand("git -C . clean -fdx"))).toBe("asks");
  expect(await verdictOn(runCommand("git clean -ndx"))).not.toBe("asks");
});

test("an agent's commands can make those of its paths that are missing, and no others", async () => {
  const { subAgent, read, cwd } = await openSandboxed();
  const { use } = subAgent({ paths: ["out", "gen/**", "new.txt", "empty.txt", "never.txt"] });
  const command = "mkdir -p out/a gen && touch out/a/x gen/x && echo x > new.txt && : > empty.txt";
  expect((await use(runCommand(command))).text).toBe("[exit code 0, in the sandbox]");
  expect((await use(runCommand("mkdir -p other && echo x > never.txt"))).ok).toBe(false);
  expect(["out/a/x", "gen/x", "new.txt"].map(read)).toEqual(["", "", "x\n"]);
  expect(readdirSync(cwd).sort()).toEqual(["empty.txt", "gen", "new.txt", "out"]);
});

test("npm has a cache that it can write to", async () => {
  const { use } = await openSandboxed({ files: { "package.json": '{ "name": "x", "version": "1.0.0" }' } });
  expect(await use(runCommand("npm pack"))).toMatchObject({ ok: true });
});

test("the placeholders of a killed session go when the next one opens", async () => {
  const { shell, another, cwd } = await openSandboxed();
  shell("mkdir -p .git/.sandbox-$$-x");
  await another();
  expect(readdirSync(cwd)).toEqual([]);
});

test.each([undefined, ["src"]])("a worktree with the paths %j, and its check, are confined alike", async (paths) => {
  const script = `cat .env ../../../../keys\n${writing("src/made", ".git", "$ORIGINAL/leak")}\ngit status --short`;
  const check = "sh check.sh";
  const { use, read, write, shell, cwd, heard } = await openSandboxed({
    files: { "src/kept": "", ".env": "SECRET", "check.sh": "cat src/made && ! cat .env" },
    permissions: { deny: ["read_file(.env)"] },
    scripts: { helper: [SCRIPT, "done"] },
  });
  write("script.sh", script.replaceAll("$ORIGINAL", cwd));
  shell(COMMIT_ALL);
  const { ok, text } = await use(delegate("helper", { isolation: "worktree", check, paths, background: false }));
  expect(text).toContain("sh script.sh (exit code 0, in the sandbox)");
  expect(text).toContain("passed (exit code 0, in the sandbox)");
  expect(ok).toBe(true);
  expect(heard("helper")).toContain("?? src/made");
  expect(heard("helper")).not.toContain("SECRET");
  expect([read("src/made"), read("leak")]).toEqual(["x\n", undefined]);
});

test("stopping ends all that a command started, and one command's end leaves another's walls up", async () => {
  const marker = `3600.${process.pid}`;
  const script = `setsid sleep ${marker} &\ntouch ready\nuntil [ -e go ]; do sleep 0.02; done\n${writing(".flotilla/x", "tried")}\nwait`;
  const { use, read, shell, cwd } = await openSandboxed({ files: { "script.sh": script } });
  const isRunning = () => shell("cat /proc/[0-9]*/cmdline 2>/dev/null; true").includes(`sleep\0${marker}`);
  await use(runCommand("sh script.sh", { background: true }));
  await eventually(() => read("ready") !== undefined && isRunning());
  await use(runCommand("touch other"));
  shell("touch go");
  await eventually(() => read("tried"));
  expect(read(".flotilla/x")).toBeUndefined();
  await use(call("shell_job", { id: "j1", stop: true }));
  await eventually(() => !isRunning());
  expect(readdirSync(cwd).filter((name) => name.startsWith("."))).toEqual([]);
});

test("a command cannot put a program on the PATH", async () => {
  const { cwd, env, read } = scratchFolders({ "script.sh": writing("tools/bin/ls", "made") });
  const PATH = `${join(cwd, "tools/bin")}:${env.PATH}`;
  const main = await (await openSandboxed()).another({ cwd, env: { ...env, PATH } });
  await main.use(SCRIPT);
  expect(["tools/bin/ls", "made"].filter(read)).toEqual(["made"]);
});

test("a command that cannot be wrapped does not run", async () => {
  const { use, read } = await openSandboxed();
  // Quoted, it outgrows the longest argument that Linux takes.
  const { text } = await use(runCommand(`touch ran # ${"'".repeat(30_000)}`));
  expect(text).toContain("the sandbox could not be set up");
  expect(read("ran")).toBeUndefined();
});

test("doctor says that it works", async () => {
  const world = await openWorld({ scripts: { main: [{ text: "OK" }] }, settings: { permissions: { sandbox: true } } });
  expect((await world.run(["doctor"])).stdout).toMatch(/✓ Sandbox +works/);
});

test("the walls follow what changes between commands, in a tree large enough to be watched", async () => {
  const script = "find . -name .env | xargs cat; for d in $(find . -name .git); do touch $d/hook; done";
  const { use, shell } = await openSandboxed({
    files: { "script.sh": script },
    permissions: { deny: ["read_file(.env)"] },
  });
  shell("mkdir -p d{1..300}/sub");
  for (const change of [
    "true",
    "for d in d{1,150,300}/sub; do mkdir $d/.git; echo SECRET > $d/.env; done",
    "mv d1 moved; mv d2 d1; mv d150 d2; rm -r d300; mkdir -p d300/sub/.git",
    "echo SECRET | tee d{1,2,300}/sub/.env",
    "for d in d{100..140}; do mkdir -p $d/new/deep/.git; mv $d/sub $d/.flotilla; mkdir $d/sub; done",
    "echo SECRET | tee d{100..140}/{sub,new/deep}/.env",
    // More events than the kernel keeps, and then the one that counts.
    "for n in {1..20}; do touch d{10..99}/{1..20}; done; echo SECRET | tee d{200..220}/.env",
  ]) {
    shell(change);
    const { text } = await use(SCRIPT);
    expect(text).toContain("in the sandbox");
    expect(text + shell("find . -name hook"), change).not.toMatch(/SECRET|^\.\/.*hook$/m);
  }
});

test("a claim on a new file leaves its folder open, and its hint does not lead out of the sandbox", async () => {
  const hold = gate();
  const { subAgent, read, session } = await openSandboxed({
    files: { "src/old": "" },
    scripts: { owner: [hold.before("done")] },
  });
  await session.delegate({ task: "@@owner", paths: ["src/new"] });
  await hold.reached;
  const { use } = subAgent();
  expect((await use(runCommand("cp src/old src/other"))).ok).toBe(true);
  const { text } = await use(runCommand("cp src/old src/new"));
  expect(text).toContain("Other agents have claimed src/new");
  expect(text).not.toContain("unsandboxed");
  expect(read("src/new")).toBeUndefined();
  hold.open();
});

test("an approval says that the command leaves the sandbox, and why", async () => {
  const { use, questions } = await openSandboxed({ answer: "no", files: { "../outside": "" } });
  await use(runCommand("git commit -m x", { unsandboxed: true }));
  await use(runCommand("cp ../outside ."));
  expect(questions.map(({ text }) => text)).toEqual([
    expect.stringMatching(/because the agent asks to leave the sandbox\. .* outside the sandbox, with the network/),
    expect.stringMatching(/because \S+ is outside the workspace\. .* outside the sandbox/),
  ]);
});

test("a command can open /dev/stderr, and a failure that its pipeline hides is named", async () => {
  const { use } = await openSandboxed();
  expect((await use(runCommand("sh -c 'echo a > /dev/stderr; exit 3' | cat"))).text).toMatch(
    /^a\n\[exit code 0, in the sandbox, but in a pipeline .* failed with exit code 3\]$/,
  );
});

test("the temporary folder goes even after kill -9", async () => {
  const world = await openWorld({
    scripts: { main: [{ calls: [["run_command", { command: "echo $TMPDIR > temp; sh -c 'sleep 100'" }]] }] },
    settings: { permissions: { sandbox: true } },
  });
  const { child } = world.start(["-p", "go"]);
  const temp = await eventually(() => world.read("temp")?.trim());
  expect(existsSync(temp)).toBe(true);
  child.kill("SIGKILL");
  await eventually(() => !existsSync(join(temp, "..")));
});

test("a question about a host does not outlive its session", async () => {
  const { use, questions, home, session, another } = await openSandboxed({ answer: never });
  void use(runCommand("curl example.org")).catch(() => {});
  await eventually(() => questions.length > 0);
  await session.close();
  await another({ resume: session.id });
  await eventually(() => stored(home, "question_closed").length === stored(home, "question_asked").length);
});
