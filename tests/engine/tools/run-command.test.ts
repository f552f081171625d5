import { statSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { stored } from "../../support/journal.ts";
import { call, delegate } from "../../support/library.ts";
import { isAlive } from "../../support/processes.ts";
import {
  COMMIT_ALL,
  createFile,
  openTools,
  readFile,
  runCommand,
  type ToolDriver,
  type ToolsOptions,
} from "../../support/tools.ts";
import { eventually } from "../../support/wait.ts";

const open = (options?: ToolsOptions) => openTools({ permissions: { mode: "all" }, ...options });
const shellJob = (id: string, more: object = {}) => call("shell_job", { id, ...more });
const logIn = (text: string) => /\[Cut.* (\/\S+)\]/.exec(text)?.[1] ?? "";

/** Starts a process below the shell, and notes its pid. */
const WITH_CHILD = "sleep 100 & echo $! > pid";
/** Waits for a file, but not for ever. */
const until = (file: string) => `for _ in $(seq 1000); do [ -e ${file} ] && break; sleep 0.05; done`;

const childOf = ({ read }: ToolDriver) => eventually(() => read("pid")?.trim());
// In a container nothing may reap an orphan, so a zombie counts as ended.
const expectEnded = (pid: string) => expect.poll(() => isAlive(pid), { timeout: 10_000 }).toBe(false);

describe("run_command", () => {
  test.each([
    ["echo hello", true, /^hello\n.*exit code 0/],
    ["echo oops >&2; exit 3", false, /^oops\n.*exit code 3/],
    ["no-such-program-here", false, /not found.*exit code 127/s],
    ["echo 'open", false, /unexpected EOF.*exit code 2/s],
    ["kill -KILL $$", false, /SIGKILL/],
    ["echo a > /dev/stderr; echo b | tee /dev/stdout; echo c >&2", true, /^a\nb\nb\nc\n/],
    ["cat; echo no input", true, /^no input/],
    ["printf '\\033[31mred\\033[0m'", true, /^red\n/],
    ["printf 'caf\\351 \\0 end'", true, /^caf.*end/],
  ])("reports the output and the outcome of: %s", async (command, ok, output) => {
    const { use } = await open();
    expect(await use(runCommand(command))).toMatchObject({ ok, text: expect.stringMatching(output) });
  });

  test("starts in the workspace every time", async () => {
    const { use, cwd } = await open({ files: { "src/a.txt": "" } });
    await use(runCommand("cd src"));
    expect((await use(runCommand("pwd"))).text).toContain(`${cwd}\n`);
  });

  test("sees the files that earlier calls of the same reply wrote, and later ones see its own", async () => {
    const { useTogether } = await open();
    const results = await useTogether(createFile("a", "hello"), runCommand("cp a b"), readFile("b"));
    expect(results.at(-1)?.text).toBe("1\thello");
  });

  test("never blocks another agent", async () => {
    const { subAgent, read } = await open();
    const waiter = subAgent().use(runCommand(`touch started; ${until("go")}; cat go`));
    await eventually(() => read("started") === "");
    await subAgent().use(createFile("go", "from the other"));
    expect((await waiter).text).toContain("from the other");
  });

  test("at its timeout ends the whole group, even one that ignores SIGTERM, and keeps the output", async () => {
    const driver = await open();
    const result = await driver.use(
      runCommand(`trap '' TERM; echo begun; ${WITH_CHILD}; wait`, { timeout_seconds: 2 }),
    );
    expect(result).toMatchObject({ ok: false, text: expect.stringMatching(/begun.*timed out after 2s/s) });
    await expectEnded(await childOf(driver));
  });

  test.each([
    ["its agent is stopped", ({ session }: ToolDriver) => session.command("/agents stop a1")],
    ["the fleet is halted", ({ session }: ToolDriver) => session.command("/halt")],
    ["the session closes", ({ session }: ToolDriver) => session.close()],
  ])("ends the whole group when %s", async (_, stop) => {
    const driver = await open({ scripts: { helper: [runCommand(`${WITH_CHILD}; wait`), "done"] } });
    await driver.session.delegate({ task: "@@helper" });
    const pid = await childOf(driver);
    expect(isAlive(pid)).toBe(true);
    await stop(driver);
    await expectEnded(pid);
  });

  test("returns when the shell exits though a child holds the pipes, and that child ends with the session", async () => {
    const driver = await open();
    expect((await driver.use(runCommand(`${WITH_CHILD}; echo left`))).text).toMatch(/left.*exit code 0/s);
    const pid = await childOf(driver);
    expect(isAlive(pid)).toBe(true);
    await driver.session.close();
    await expectEnded(pid);
  });

  test("shows the end of long output, and names a file from which all of it can be read", async () => {
    const { use } = await openTools();
    const { text } = await use(runCommand("seq 100000"));
    expect(text.length).toBeLessThan(60_000);
    expect(text.slice(-100)).toMatch(/\n100000\n.*exit code 0/);
    expect((await use(readFile(logIn(text), { offset: 5, limit: 1 }))).text).toMatch(/^5\t5\n.*of 100000/);
  });

  test("stops endless output before it fills the context or the disk", async () => {
    const { use } = await open();
    const { ok, text } = await use(runCommand(`yes ${"y".repeat(200)}`, { timeout_seconds: 50 }));
    expect(ok).toBe(false);
    expect(text.length).toBeLessThan(60_000);
    expect(text.slice(-100)).toMatch(/stopped after .* of output/);
    expect(statSync(logIn(text)).size).toBeLessThan(20 * 1024 * 1024);
  });
});

describe("a failure that a pipeline hides", () => {
  const failed = (part: string, code: number) => `, but in a pipeline \`${part}\` failed with exit code ${code}]`;

  test("is named, and the command does just what it would have done", async () => {
    const { use } = await open();
    for (const [command, text] of Object.entries({
      "(exit 3) | tail -1": `[exit code 0${failed("(exit 3)", 3)}`,
      "false | cat; echo $?": `0\n[exit code 0${failed("false", 1)}`,
      "false | cat && echo é😀 | cat": `é😀\n[exit code 0${failed("false", 1)}`,
      "true | false; echo $?": `1\n[exit code 0${failed("false", 1)}`,
      "set -e; false | cat; echo on": `on\n[exit code 0${failed("false", 1)}`,
      "(cd . && false |& cat) # note": `[exit code 0${failed("false", 1)}`,
      'x="$(false | cat)"': `[exit code 0${failed("false", 1)}`,
      "false | cat <<EOF\na | b\nEOF": `a | b\n[exit code 0${failed("false", 1)}`,
      "true | (exit 4) | cat; echo $PIPESTATUS $((PIPESTATUS[1]))": `0 4\n[exit code 0${failed("(exit 4)", 4)}`,
      "set -o pipefail; false | cat || echo seen": `seen\n[exit code 0${failed("false", 1)}`,
      "f() { echo a | cat; }; export -f f; bash -c f": "a\n[exit code 0]",
      "true | false": "[exit code 1]",
      "yes | head -1": "y\n[exit code 0]",
      "grep x /dev/null | wc -l": "0\n[exit code 0]",
      "! false | false": "[exit code 0]",
      "true | sleep 9 & kill $!; wait $! 2>/dev/null": "[exit code 143]",
    }))
      expect.soft((await use(runCommand(command))).text, command).toBe(text);
  });

  test.each([
    ["(exit 3) | tail -1", "failed"],
    ["(echo no; exit 3) | grep -q no", "passed"],
  ])("reaches the parent, and the check %s has %s", async (check, verdict) => {
    const { use } = await open({ scripts: { worker: [runCommand("(exit 47) | cat"), "done", "done", "done"] } });
    const { text } = await use(delegate("worker", { check, background: false }));
    expect(text).toContain("`(exit 47)` failed with exit code 47");
    expect(text).toContain(`${verdict} (exit code 0, but in a pipeline`);
  });
});

describe("a command's environment", () => {
  test("names no editor that would wait for a person", async () => {
    const { use, shell } = await open({ files: { a: "" } });
    shell(`${COMMIT_ALL}; git config core.editor false; git config sequence.editor false`);
    shell("git config user.name Test; git config user.email test@example.com");
    expect((await use(runCommand("git commit --amend && git rebase -i --root"))).ok).toBe(true);
  });

  // No request is ever sent to these providers: the sessions run on the scripted model.
  const baseUrl = "http://127.0.0.1:1/v1";
  const builtIn = { anthropic: { baseUrl }, openai: { baseUrl }, google: { baseUrl }, openrouter: { baseUrl } };

  async function environmentWith(variables: Record<string, string>, apiKey: string) {
    const { another, env } = await open();
    const settings = { permissions: { mode: "all" as const }, providers: { ...builtIn, local: { baseUrl, apiKey } } };
    const { use } = await another({ env: { ...env, ...variables }, settings });
    return (await use(runCommand("env"))).text;
  }

  test("holds no provider's key, whatever its variable is called, and keeps the rest", async () => {
    const names = ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "OPENROUTER_API_KEY", "MY_KEY"];
    const keys = Object.fromEntries(names.map((name) => [name, `made-up-secret-${name}`]));
    const text = await environmentWith({ ...keys, COLOUR: "red" }, `\${MY_KEY}`);
    expect(text).toContain("COLOUR=red");
    expect(text).not.toContain("made-up-secret");
  });

  test("keeps PATH when a local server's placeholder key is also the name of a folder in it", async () => {
    const PATH = `${process.env.PATH}:/nowhere/.cache/lm-studio/bin`;
    expect(await environmentWith({ PATH }, "lm-studio")).toContain(`PATH=${PATH}`);
  });
});

describe("a background command", () => {
  const inBackground = (command: string, more: object = {}) => runCommand(command, { background: true, ...more });
  const jobEnded = ({ home }: ToolDriver) => eventually(() => stored(home, "job_ended").length > 0);

  test("returns its id at once, and shell_job gives each piece of output once, then the exit code", async () => {
    const driver = await open();
    const { use, write } = driver;
    expect((await use(inBackground(`echo first; ${until("go")}; echo second; exit 4`))).text).toContain("j1");
    const early = await eventually(async () => /first.*/s.exec((await use(shellJob("j1"))).text));
    expect(early[0]).toContain("running");
    write("go", "");
    await jobEnded(driver);
    expect((await use(shellJob("j1"))).text).toMatch(/^second\n.*exit code 4/);
    expect((await use(shellJob("j1", { stop: true }))).text).toMatch(/no new output.*exit code 4/s);
  });

  test("shows its output to each agent that asks", async () => {
    const driver = await open();
    await driver.use(inBackground("echo hello"));
    await jobEnded(driver);
    expect((await driver.use(shellJob("j1"))).text).toContain("hello");
    expect((await driver.subAgent().use(shellJob("j1"))).text).toContain("hello");
  });

  test.each([
    ["shell_job stops it", ({ use }: ToolDriver) => use(shellJob("j1", { stop: true }))],
    ["the user cancels it", ({ session }: ToolDriver) => session.command("/bg cancel j1")],
    ["the user stops everything", ({ session }: ToolDriver) => session.command("/stop")],
    ["the session closes", ({ session }: ToolDriver) => session.close()],
  ])("outlives its turn and /halt, and ends with its whole group when %s", async (_, stop) => {
    const driver = await open();
    await driver.use(inBackground(`${WITH_CHILD}; wait`));
    const pid = await childOf(driver);
    await driver.session.command("/halt");
    expect(await driver.session.command("/bg list")).toMatch(/j1.*running/);
    await stop(driver);
    await expectEnded(pid);
  });

  test("ends at a timeout that it was given", async () => {
    const driver = await open();
    await driver.use(inBackground("sleep 100", { timeout_seconds: 0.1 }));
    await jobEnded(driver);
    expect((await driver.use(shellJob("j1"))).text).toContain("timed out");
  });

  test("is still known after a restart, with the place of its output", async () => {
    const driver = await open();
    await driver.use(inBackground("echo hello; exit 4"));
    await jobEnded(driver);
    await driver.session.close();
    const { use } = await driver.another({ resume: driver.session.id });
    const { text } = await use(shellJob("j1"));
    expect(text).toContain("exit code 4");
    expect(driver.read(/\/\S+\.log/.exec(text)?.[0] ?? "nowhere")).toBe("hello\n");
  });

  test("is listed when shell_job is given an id that does not exist", async () => {
    const { use } = await open();
    await use(inBackground("true"));
    expect(await use(shellJob("j7"))).toMatchObject({ ok: false, text: expect.stringMatching(/j7.*j1/) });
  });
});
