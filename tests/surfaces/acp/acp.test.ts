import { readdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { SERVER } from "../../engine/mcp/servers.ts";
import { openWorld } from "../../support/cli.ts";
import type { Reply } from "../../support/servers/index.ts";
import { eventually, held, never } from "../../support/wait.ts";
import { openEditor } from "./editor.ts";

const call = (tool: string, args: object): Reply => ({ calls: [[tool, args]] });
const edit = (path: string, old_text: string, new_text: string) => call("edit_file", { path, old_text, new_text });
const json = JSON.stringify;

test("a turn streams with its calls and sub-agents, and another process replays it and goes on", async () => {
  const [slow, cut] = [held({ text: "Renamed it." }), held({ text: "Finished later." })];
  const world = await openWorld({
    files: { "a.txt": "one\ntwo\n", "b.txt": "old\n" },
    settings: { permissions: { mode: "all" } },
    scripts: {
      main: [
        { reasoning: "Look first.", text: "I will \x1b[31mread it.", ...call("read_file", { path: "a.txt" }) },
        edit("a.txt", "two", "2"),
        call("run_command", { command: "echo '```'; exit 3" }),
        call("delegate_task", { task: "@@worker", description: "Rename", background: false }),
        call("map_task", { task: "@@item {{item}}", items: ["x", "y"], agent: "answer" }),
        call("wait_agents", {}),
        { text: "All is done." },
        cut,
      ],
      worker: [edit("b.txt", "old", "new"), slow],
      item: [{ text: "fine" }],
    },
  });
  const editor = await openEditor(world);
  expect(editor.initialized.agentCapabilities).toMatchObject({ promptCapabilities: { image: true } });
  const thread = await editor.start();
  const turn = thread.prompt("Fix it");
  await eventually(() => json(thread.calls().at(-1)).includes("Running: Edit b.txt"));
  slow.release();
  expect(await turn).toBe("end_turn");

  expect(
    editor.messages().findIndex(({ method }) => method),
    "no update comes before the session's id",
  ).toBe(2);
  expect(thread.text()).toBe("I will read it.All is done.");
  expect(thread.text("agent_thought_chunk")).toBe("Look first.");
  expect(thread.text("user_message_chunk")).toBe("");
  expect(thread.all("usage_update").at(-1)?.used).toBeGreaterThan(0);
  const [a, b] = [join(world.cwd, "a.txt"), join(world.cwd, "b.txt")];
  const [, , command, worker, map] = thread.calls();
  expect(thread.calls()).toMatchObject([
    { title: "Read a.txt", kind: "read", status: "completed", locations: [{ path: a }] },
    {
      kind: "edit",
      locations: [{ path: a, line: 2 }],
      content: [{ type: "diff", path: a, oldText: "one\ntwo\n", newText: "one\n2\n" }],
    },
    { kind: "execute", status: "failed" },
    { title: "a1 (general-purpose: Rename)", status: "completed", locations: [{ path: b }] },
    { title: expect.stringMatching(/^m1 \(map/), status: "completed" },
    { title: "Wait for agents" },
  ]);
  expect(json(command?.content)).toContain("````\\n```\\n");
  expect(json(worker?.content)).toContain("Renamed it.");
  expect(worker?.content?.at(-1)).toEqual({ type: "diff", path: b, oldText: "old\n", newText: "new\n" });
  expect(json(map?.content)).toContain("Items: 2 completed");

  await editor.start();
  thread.prompt("One more thing").catch(() => {});
  await cut.reached;
  editor.process.child.stdin?.end();
  expect(await editor.process.exited).toMatchObject({ code: 0, stderr: "" });
  cut.release();

  const next = await openEditor(world);
  const { sessionId } = thread;
  const { sessions } = await next.agent.request("session/list", { cwd: world.cwd });
  expect(sessions).toMatchObject([{ sessionId, title: "Fix it", cwd: world.cwd }]);
  const request = { sessionId, cwd: world.cwd, mcpServers: [] };
  await expect(next.agent.request("session/load", { ...request, sessionId: "x" })).rejects.toMatchObject({
    code: -32002,
  });
  await next.agent.request("session/load", request);
  const loaded = next.thread(sessionId);
  expect(loaded.text("user_message_chunk")).toBe("Fix itOne more thing");
  expect(loaded.text("agent_thought_chunk")).toBe("Look first.");
  const withoutIds = ({ calls }: typeof loaded) =>
    calls().map(({ title, status, content, locations }) => ({ title, status, content, locations }));
  expect(withoutIds(loaded)).toEqual(withoutIds(thread));
  await eventually(() => loaded.text().includes("Unfinished work: main."));
  expect(await loaded.prompt("/cost")).toBe("end_turn");
  expect(loaded.text()).toMatch(/^I will read it.All is done.*Finished later\.$/s);
  await next.agent.request("session/close", { sessionId });
  await expect(loaded.prompt("hello")).rejects.toThrow("is not open here");
});

test("approvals and questions reach the user, and a cancel stops the whole fleet", async () => {
  const world = await openWorld({
    files: { "a.txt": "one\n" },
    settings: { permissions: { mode: "ask" } },
    scripts: {
      edits: [
        edit("a.txt", "one", "1"),
        call("run_command", { command: "--- a; touch \u202eno\n+++ a\n@@ -1 +1 @@" }),
        { text: "Left it." },
      ],
      asks: [
        call("ask_user", { question: "Which?", options: ["red", "blue"] }),
        call("ask_user", { question: "Which shade?", options: ["dark"] }),
        call("ask_user", { question: "Why?" }),
        { text: "Painted." },
      ],
      fleet: [call("delegate_task", { task: "@@writer" }), { text: "Started." }, { text: "Still here." }],
      writer: [call("create_file", { path: "new.txt", content: "x\n" })],
      stalls: never,
    },
  });
  const editor = await openEditor(world);
  const edits = await editor.start();
  const asked: object[] = [];
  editor.user.pick = (request) => (asked.push(request) === 1 ? "once" : "no");
  expect(await edits.prompt("@@edits")).toBe("end_turn");
  expect(asked[0]).toMatchObject({
    toolCall: { kind: "edit", content: [{}, { path: join(world.cwd, "a.txt"), oldText: "one\n", newText: "1\n" }] },
    options: ["allow_once", "allow_always", "allow_always", "reject_once"].map((kind) => ({ kind })),
  });
  expect(asked[1], "a command that looks like a diff is shown whole").toMatchObject({
    toolCall: { kind: "other", content: [{}, { content: { text: expect.stringContaining("touch \\u{202e}no") } }] },
  });
  expect(edits.calls().map(({ status }) => status)).toEqual(["completed", "completed", "failed", "failed"]);
  expect([world.read("a.txt"), readdirSync(world.cwd)]).toEqual(["1\n", ["a.txt"]]);

  const asks = await editor.start();
  editor.user.pick = ({ options }) => options[1]?.optionId ?? "";
  expect(await asks.prompt("@@asks")).toBe("end_turn");
  expect(asks.text()).toContain("> Which shade?");
  await asks.prompt("/agents");
  await asks.prompt("navy");
  expect(asks.text()).toContain("> Why?");
  await asks.prompt("It suits.");
  expect(world.from("asks").at(-1)?.told).toMatch(/Answer: blue.*Answer: navy.*Answer: It suits\./s);
  expect(asks.text()).toMatch(/Painted\.$/);

  const fleet = await editor.start();
  let withdrawn: AbortSignal | undefined;
  editor.user.pick = (_, signal) => {
    withdrawn = signal;
    return never();
  };
  const turn = fleet.prompt("@@fleet");
  await eventually(() => withdrawn && fleet.text().includes("Started."));
  expect(await fleet.prompt("/agents"), "a command answers during a turn").toBe("end_turn");
  await fleet.cancel();
  expect(await turn).toBe("cancelled");
  expect(fleet.calls()).toMatchObject([
    { status: "failed" },
    { title: expect.stringMatching(/^a1: /), status: "failed" },
  ]);
  expect(fleet.text()).toContain("/agents resume all");
  await eventually(() => withdrawn?.aborted);
  expect(await fleet.prompt("Are you there?")).toBe("end_turn");
  expect(fleet.text()).toMatch(/Still here\.$/);

  const stalls = await editor.start();
  const [stopReason] = await Promise.all([stalls.prompt("@@stalls"), stalls.cancel()]);
  expect(stopReason).toBe("cancelled");
});

test("commands, selectors, attachments, forms, the editor's MCP servers and errors", async () => {
  const world = await openWorld({
    files: { ".claude/commands/greet.md": "---\ndescription: Greets\n---\n@@greet Say hello to $ARGUMENTS.\n" },
    scripts: {
      greet: [
        call("mcp__editor__echo", { words: "hi" }),
        call("ask_user", { question: "How?", options: ["warmly"] }),
        { text: "Hello." },
        { fault: "bad-key" },
      ],
    },
  });
  const editor = await openEditor(world, { elicitation: { form: {} }, session: { notices: {} } });
  editor.user.fill = () => ({ action: "accept", content: { choice: "warmly" } });
  const thread = await editor.start([
    { name: "editor", command: process.execPath, args: [SERVER], env: [] },
    { name: "broken", command: " ", args: [], env: [] },
  ]);
  const { sessionId } = thread;
  const commands = () => thread.all("available_commands_update").at(-1)?.availableCommands;
  expect(await eventually(commands)).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ name: "agents", input: { hint: expect.stringContaining("stop <id|all>") } }),
      expect.objectContaining({ name: "greet", description: "Greets" }),
    ]),
  );
  expect(commands()?.filter(({ name }) => /\s|^quit$/.test(name))).toEqual([]);

  expect(thread.modes?.currentModeId).toBe("auto");
  await editor.agent.request("session/set_mode", { sessionId, modeId: "all" });
  const select = (configId: string, value: string) =>
    editor.agent.request("session/set_config_option", { sessionId, configId, value });
  expect((await select("code", "plan")).configOptions.map(({ currentValue }) => currentValue)).toEqual([
    "all",
    "plan",
    "local/big",
  ]);
  await expect(select("bg", "touch x")).rejects.toMatchObject({ code: -32602 });
  await thread.prompt("/code off");
  expect(thread.all("config_option_update").at(-1)?.configOptions[1]?.currentValue).toBe("off");
  expect(thread.all("current_mode_update")).toMatchObject([{ currentModeId: "all" }]);
  expect(thread.all("notice")).toMatchObject([{ title: expect.stringContaining("broken is ignored") }]);

  await thread.prompt("/rename Greetings");
  world.write(".claude/commands/later.md", "Later.\n");
  const uri = (name: string) => pathToFileURL(join(world.cwd, name)).href;
  await thread.prompt("/greet ", { type: "resource_link", name: "my team", uri: uri("my team.md") }, " and ", {
    type: "resource",
    resource: { uri: `${uri("a.ts")}#L1:2`, text: "UNSAVED" },
  });
  const { told = "" } = world.from("greet").at(-1) ?? {};
  expect(told).toMatch(/Say hello to @"my team.md" and @a.ts \(L1:2\)\..*UNSAVED.*echo: hi.*Answer: warmly/s);
  expect(commands()?.map(({ name }) => name)).toContain("later");
  expect(thread.all("session_info_update"), "the first message keeps the name").toMatchObject([{ title: "Greetings" }]);

  await expect(thread.prompt("Again")).rejects.toThrow(/^Failed: .*key/);
  expect(await thread.prompt("/new"), "an old failure is not reported again").toBe("end_turn");
  expect(thread.text()).toContain("Start a new thread");
  await expect(thread.prompt("/agnets")).rejects.toThrow("Did you mean /agents?");
  await expect(thread.prompt({ type: "image", data: "AAAA", mimeType: "image/png" })).rejects.toThrow(
    "image-1 cannot be read",
  );
  await expect(editor.agent.request("session/new", { cwd: ".", mcpServers: [] })).rejects.toThrow("absolute path");
  world.write(`${world.home}/.flotilla/config.yaml`, "");
  await expect(editor.start()).rejects.toThrow("flotilla setup");
  editor.process.child.kill("SIGTERM");
  expect((await editor.process.exited).code).toBe(130);
});
