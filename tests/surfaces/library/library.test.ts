import * as flotilla from "flotilla-agents";
import { defineTool, openSession, scriptedModel } from "flotilla-agents";
import { expect, test } from "vitest";
import * as z from "zod";
import { call, delegate, openFleet, scratchFolders, together } from "../../support/library.ts";
import { gate } from "../../support/wait.ts";

const tool = (
  name: string,
  run: (input: { note?: string }, context: { signal: AbortSignal }) => unknown,
  readOnly = false,
) =>
  defineTool({
    name,
    description: "A tool of the program.",
    input: z.object({ note: z.string().optional() }),
    readOnly,
    run,
  });

test("the public surface is small", () => {
  expect(Object.keys(flotilla).sort()).toEqual(["FlotillaError", "defineTool", "openSession", "scriptedModel"]);
});

test("events name their agent, in the documented shapes", async () => {
  const { session, events } = await openFleet({
    main: [delegate("w", { background: false }), "the answer"],
    w: [call("create_file", { path: "a.txt", content: "a\n" }), "made"],
  });
  const { agents } = await session.send("go");
  const about = { ref: "a1", id: agents[0].id, at: expect.any(Number) };
  const [id, tool] = [expect.any(String), "create_file"];
  const usage = { inputTokens: expect.any(Number), outputTokens: expect.any(Number), costUsd: null };
  expect(events.filter(({ ref }) => ref === "a1")).toEqual(
    [
      { type: "run_started", agent: "general-purpose", parent: "main", description: "job w", model: "scripted/model" },
      { type: "status_changed", status: "running", reason: null },
      { type: "usage_counted", usage, cachedTokens: 0 },
      { type: "replied", text: "", calls: [{ call: id, tool, input: expect.stringContaining("a.txt") }] },
      { type: "call_started", call: id, tool, label: "a.txt" },
      { type: "call_ended", call: id, tool, ok: true, text: "Created a.txt.", diff: expect.stringContaining("+a") },
      { type: "text_delta", text: "made" },
      { type: "usage_counted", usage, cachedTokens: 0 },
      { type: "replied", text: "made", calls: [] },
      { type: "run_ended", status: "completed", reason: null, result: "made" },
    ].map((news) => ({ ...news, ...about })),
  );
});

test("a listener can neither change the session's state nor hear after it has left", async () => {
  const { session } = await openFleet({ main: ["ok"] });
  let count = 0;
  const leave = session.subscribe((event) => {
    if (event.type !== "usage_counted") return;
    count += 1;
    event.usage.inputTokens = -1_000_000;
  });
  await session.send("first");
  leave();
  expect((await session.send("second")).usage.inputTokens).toBeGreaterThan(0);
  expect(count).toBe(1);
});

test("a tool that changes things runs by itself, in the order of the calls", async () => {
  const log: string[] = [];
  const slow = tool("slow", async ({ note }) => {
    log.push(`${note} begins`);
    await new Promise(setImmediate);
    log.push(`${note} ends`);
  });
  const main = [together(call("slow", { note: "a" }), call("slow", { note: "b" })), "ok"];
  await (await openFleet({ main }, { tools: [slow] })).session.send("go");
  expect(log).toEqual(["a begins", "a ends", "b begins", "b ends"]);
});

test("a delegated result goes to the program, and costs the main agent no request", async () => {
  const hold = gate();
  const { session, from } = await openFleet({
    w: [hold.before(call("list_dir")), ({ news }) => `steered: ${news.includes("LEFT")}`],
  });
  const agent = await session.delegate({ task: "@@w look", name: "scout" });
  await hold.reached;
  await session.steer("scout", "go LEFT");
  hold.open();
  expect(await agent.result).toMatchObject({ ref: "a1", id: agent.id, status: "completed", result: "steered: true" });
  await session.settle();
  expect(from("main")).toEqual([]);
  await expect(session.steer("scout", "too late")).rejects.toMatchObject({ code: "refused" });
});

test("closing rejects what is awaited, and the work goes on after a resume", async () => {
  const hold = gate();
  const { session, open } = await openFleet({ w: [hold.before("done")] });
  const agent = await session.delegate({ task: "@@w look" });
  const settled = expect(session.settle()).rejects.toThrow("closed");
  await hold.reached;
  await session.close();
  await settled;
  await expect(agent.result).rejects.toThrow("closed");
  await expect(session.send("hello")).rejects.toThrow("closed");

  hold.open();
  expect((await (await open({ resume: session.id })).settle()).agents).toMatchObject([
    { status: "completed", result: "done" },
  ]);
});

test("a tool's errors and bad arguments go back to the model", async () => {
  const failing = tool("failing", () => Promise.reject(new Error("the shelf is empty")));
  const { session, heard } = await openFleet(
    { main: [together(call("failing"), call("failing", { note: 7 })), "ok"] },
    { tools: [failing] },
  );
  expect((await session.send("go")).status).toBe("completed");
  expect(heard("main")).toMatch(/Error: the shelf is empty\nError: Bad arguments\. note: .*failing\(note\?\)/);
});

test("only a read-only tool runs in plan mode", async () => {
  const ran: string[] = [];
  const tools = [tool("peek", () => ran.push("peek"), true), tool("poke", () => ran.push("poke"))];
  const { session } = await openFleet({ main: [together(call("peek"), call("poke")), "ok"] }, { tools });
  await session.command("/code plan");
  await session.send("go");
  expect(ran).toEqual(["peek"]);
});

test("a tool that never returns does not hold up a stop, and is not run again", async () => {
  const hold = gate();
  const signals: AbortSignal[] = [];
  const stuck = tool("stuck", (_, { signal }) => signals.push(signal) && hold.before("")());
  const { session, heard } = await openFleet({ w: [call("stuck"), "gave up"], main: ["noted"] }, { tools: [stuck] });
  await session.delegate({ task: "@@w go", description: "job" });
  await hold.reached;
  await session.command("/agents stop a1");
  await session.command("/agents resume a1");
  expect((await session.settle()).agents[0].result).toBe("gave up");
  expect(signals.map(({ aborted }) => aborted)).toEqual([true]);
  expect(heard("w")).toContain("outcome is unknown");
});

test("an interrupted call has an unknown outcome even if its tool is gone at the reopening", async () => {
  const hold = gate();
  const tools = [tool("pay", hold.before(""))];
  const { session, open, heard } = await openFleet({ w: [call("pay"), "checked"] }, { tools });
  await session.delegate({ task: "@@w go" });
  await hold.reached;
  await session.close();
  await (await open({ resume: session.id, tools: [] })).settle();
  expect(heard("w")).toContain("Outcome unknown");
});

test("a script that runs out fails the agent at once", async () => {
  const { home, cwd, env } = scratchFolders();
  const model = scriptedModel([]);
  const session = await openSession({ home, cwd, env, model });
  expect(await session.send("hello")).toMatchObject({
    status: "failed",
    reason: expect.stringContaining("no reply for request 1"),
  });
  expect(model.requests).toHaveLength(1);
  await session.close();
});

const agent = { name: "clerk", description: "Counts.", prompt: "You count." };

test.each([
  [{ model: undefined }, "No model is configured"],
  [{ model: "nowhere/big" }, "nowhere/big is not configured"],
  [{ model: { provider: "old", modelId: "m", specificationVersion: "v1", doStream() {} } }, "specification v1"],
  [{ model: {} }, "an AI SDK model"],
  [{ settings: { permissions: { deny: ["read_file($" + "{UNSET}/key)"] } } }, "needs the variable UNSET"],
  [{ cwd: "/no/such/folder" }, "/no/such/folder"],
  [{ resume: "feedbeef" }, "No session has the id"],
  [{ settings: { subagents: { maxDepth: -1 } } }, "subagents.maxDepth must be"],
  [{ tools: [tool("read_file", () => "")] }, "already a tool called read_file"],
  [{ tools: [tool("two words", () => "")] }, "cannot name a tool"],
  [{ tools: [{ ...tool("plain", () => ""), input: { type: "object" } }] }, "must be a schema"],
  [{ agents: [{ ...agent, name: "Explore" }] }, "already an agent called Explore"],
  [{ agents: [{ ...agent, tools: ["teleport"] }] }, "does not exist: teleport"],
])("opening with %j is refused", async (options, message) => {
  const { home, cwd, env } = scratchFolders();
  const opening = openSession({ home, cwd, env, model: scriptedModel([]), ...options });
  await expect(opening).rejects.toMatchObject({ code: "usage", message: expect.stringContaining(message) });
});

test.each([
  [{ task: " " }],
  [{ task: "go", maxSteps: 0 }],
  [{ task: "go", max_steps: 3 }],
  [{ task: "go", paths: "src" }],
])("the delegation %j is refused", async (delegation) => {
  const { session } = await openFleet({});
  await expect(session.delegate(delegation)).rejects.toMatchObject({ code: "usage" });
  expect(session.report().agents).toEqual([]);
});
