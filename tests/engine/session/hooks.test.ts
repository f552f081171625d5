// The user's hooks: what they see, what they decide, and what becomes of one that misbehaves.
import { join } from "node:path";
import { expect, test } from "vitest";
import { makeRepository } from "../../support/git.ts";
import { call, count, delegate, type Scripts } from "../../support/library.ts";
import { CLAUDE_SETTINGS, hooksOf, openSetup } from "../../support/setups.ts";
import { eventually } from "../../support/wait.ts";

const run = (command: string) => call("run_command", { command });
const create = (path: string, content = "x") => call("create_file", { path, content });
const printing = (json: object) => `echo '${JSON.stringify(json)}'`;

const withHooks = (scripts: Scripts, hooks: object, options = {}) =>
  openSetup(scripts, {
    files: { [CLAUDE_SETTINGS]: JSON.stringify({ hooks }) },
    settings: { permissions: { mode: "all" } },
    ...options,
  });

test("a hook sees a sub-agent's call under the names that it was written for, and exit code 2 blocks it", async () => {
  const hooks = hooksOf(["PreToolUse", "cat > seen.json; echo NOT-TODAY >&2; exit 2", "Edit|Write"]);
  const scripts = { main: [delegate("w", { background: false }), "done"], w: [create("a.txt"), "done"] };
  const { session, read, heard, cwd } = await withHooks(scripts, hooks);
  await session.send("go");
  expect([read("a.txt"), heard("w")]).toEqual([undefined, expect.stringContaining("NOT-TODAY")]);
  expect(JSON.parse(read("seen.json"))).toMatchObject({
    hook_event_name: "PreToolUse",
    tool_name: "Write",
    tool_input: { file_path: join(cwd, "a.txt"), content: "x" },
    agent_type: "general-purpose",
    session_id: session.id,
  });
});

test("a project's hooks wait for trust", async () => {
  const files = { [CLAUDE_SETTINGS]: JSON.stringify({ hooks: hooksOf(["SessionStart", "touch ran"]) }) };
  const { session, read, warnings } = await openSetup({ main: ["done"] }, { files }, false);
  await session.send("go");
  expect([read("ran"), warnings()]).toEqual([undefined, expect.stringContaining("flotilla trust")]);
});

test("a hook can change a call and allow it, but not past a deny rule", async () => {
  const rewrite = (command: string) =>
    printing({ hookSpecificOutput: { permissionDecision: "allow", updatedInput: { command } } });
  const hooks = hooksOf([
    "PreToolUse",
    `if grep -q first; then ${rewrite("touch changed")}; else ${rewrite("rm changed")}; fi`,
    "Bash",
  ]);
  const settings = { permissions: { deny: ["run_command(rm *)"] } };
  const { session, read } = await withHooks({ main: [run("touch first"), run("touch second"), "done"] }, hooks, {
    settings,
  });
  await session.send("go");
  expect([read("first"), read("second"), read("changed")]).toEqual([undefined, undefined, ""]);
});

test("what a formatting hook changes is the agent's, which can edit on, and an undo takes it back", async () => {
  const hooks = hooksOf(["PostToolUse", "sed -i s/ugly/neat/ a.txt; touch log.txt", "Write"]);
  const edit = call("edit_file", { path: "a.txt", old_text: "code", new_text: "work" });
  const { session, read, heard, cwd, env } = await withHooks(
    { w: [create("a.txt", "ugly code"), edit, "done"] },
    hooks,
  );
  makeRepository({ cwd, env });
  const { files, commands } = await (await session.delegate({ task: "@@w go" })).result;
  expect([read("a.txt"), files.toSorted(), commands ?? []]).toEqual(["neat work", ["a.txt", "log.txt"], []]);
  expect(heard("w")).toContain("It has changed a.txt");
  await session.command("/agents undo a1");
  expect([read("a.txt"), read("log.txt")]).toEqual([undefined, undefined]);
});

test("hooks add to the start and to a message, or drop the message", async () => {
  const hooks = hooksOf(
    ["SessionStart", "echo AT-START"],
    ["UserPromptSubmit", "grep -q secret && echo NO-SECRETS >&2 && exit 2; echo WITH-IT"],
  );
  const { session, heard } = await withHooks({ main: ["done"] }, hooks);
  await expect(session.send("my secret")).rejects.toThrow("NO-SECRETS");
  await session.send("hello");
  await session.send("again");
  expect(["AT-START", "WITH-IT", "my secret"].map((text) => count(heard("main"), text))).toEqual([1, 2, 0]);
});

test("a stop hook sends an answer back, and one that never lets go ends the run as incomplete", async () => {
  const once = `grep -q '"stop_hook_active":true' || ${printing({ decision: "block", reason: "RUN-THE-TESTS" })}`;
  const hooks = hooksOf(["Stop", once], ["SubagentStop", "echo NEVER >&2; exit 2"]);
  const { session, from } = await withHooks({ main: ["early", "final"], w: ["done"] }, hooks);
  expect((await session.send("go")).text).toBe("final");
  expect(from("main")[1].news).toContain("RUN-THE-TESTS");
  const result = await (await session.delegate({ task: "@@w go" })).result;
  expect(result).toMatchObject({ status: "incomplete", reason: expect.stringContaining("NEVER") });
});

test.each([
  ["hangs", "sleep 60", { timeout: 0.2 }, "timed out"],
  ["floods", "yes", {}, "more than 1 MB"],
  ["fails", "no-such-program", {}, "exit code 127"],
])("a hook that %s is reported once, and the work goes on", async (_, command, more, said) => {
  const hooks = hooksOf(["PreToolUse", command, "Write", more]);
  const { session, read, warnings } = await withHooks({ main: [create("a"), create("b"), "done"] }, hooks);
  await session.send("go");
  expect([read("a"), read("b"), count(warnings(), said)]).toEqual(["x", "x", 1]);
});

test("a verdict outlives its session, so the hook does not run again", async () => {
  const hooks = hooksOf([
    "PreToolUse",
    `echo ran >> log; ${printing({ hookSpecificOutput: { permissionDecision: "ask" } })}`,
    "Write",
  ]);
  let asked = 0;
  const onQuestion = () => (asked++ === 0 ? new Promise<string>(() => {}) : "once");
  const { session, open, read } = await withHooks({ main: [create("a"), "done"] }, hooks, { onQuestion });
  session.send("go").catch(() => {});
  await eventually(() => asked > 0);
  await session.close();
  await (await open({ resume: session.id })).settle();
  expect([read("a"), read("log"), asked]).toEqual(["x", "ran\n", 2]);
});

test("a sub-agent that answers while its job runs is told once, and may wait for it or leave it", async () => {
  const start = (command: string) => call("run_command", { command, background: true });
  const scripts = {
    waiter: [
      start("until [ -e go ]; do sleep 0.02; done; echo BUILT"),
      "started",
      create("go"),
      call("shell_job", { id: "j1", wait_seconds: 30 }),
      "it is built",
    ],
    server: [start("sleep 60"), "it runs"],
  };
  const { session, heard } = await withHooks(scripts, {});
  expect(await (await session.delegate({ task: "@@waiter go" })).result).toMatchObject({ result: "it is built" });
  expect(await (await session.delegate({ task: "@@server go" })).result).toMatchObject({ status: "completed" });
  expect([heard("waiter"), count(heard("server"), "would end your run")]).toEqual([
    expect.stringMatching(/\nBUILT/),
    1,
  ]);
});

test("a guard on commands sees a check and a skill's commands, and holds in a worktree though git ignores it", async () => {
  const files = {
    [CLAUDE_SETTINGS]: JSON.stringify({ hooks: hooksOf(["PreToolUse", "sh .claude/guard.sh", "bash"]) }),
    ".claude/guard.sh": 'grep -q "\\"cwd\\":\\"$CLAUDE_PROJECT_DIR\\"" && echo GUARDED >&2; exit 2',
    ".claude/skills/s/SKILL.md": "!`touch by-skill`",
    ".gitignore": ".claude",
  };
  const main = [
    delegate("x", { check: "touch by-check" }),
    call("use_skill", { name: "s" }),
    delegate("w", { isolation: "worktree", background: false }),
    "done",
  ];
  const fleet = await openSetup(
    { main, w: [run("touch by-w"), call("read_file", { path: ".claude/skills/s/SKILL.md" }), "done"] },
    { files, settings: { permissions: { mode: "all" } } },
  );
  makeRepository(fleet);
  await fleet.session.send("go");
  expect(["by-check", "by-skill", "by-w"].filter((name) => fleet.read(name) !== undefined)).toEqual([]);
  expect([count(fleet.heard("main"), "GUARDED"), count(fleet.heard("w"), "GUARDED")]).toEqual([2, 1]);
  expect(fleet.heard("w")).toContain("touch by-skill");
});

test("a halt drops a message that still waits for its hooks", async () => {
  const { session, read, from } = await withHooks(
    { main: ["done"] },
    hooksOf(["UserPromptSubmit", "echo > began; sleep 60"]),
  );
  const refused = expect(session.send("go")).rejects.toThrow("was not sent");
  await eventually(() => read("began"));
  await session.command("/halt");
  await refused;
  expect(from("main")).toEqual([]);
});
