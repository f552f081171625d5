import * as flotilla from "flotilla-agents";
import { defineTool, openSession, scriptedModel } from "flotilla-agents";
import { expect, test } from "vitest";
import * as z from "zod";
import { call, gate, openFleet, scratchFolders, together } from "./support/library.ts";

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

test("durable events come in order with no gap, and deltas add up to the answer", async () => {
  const { session, events } = await openFleet({ main: [call("list_dir"), "the answer"] });
  await session.send("go");
  const numbers = events.flatMap((event) => ("seq" in event ? event.seq : []));
  expect(numbers).toEqual(numbers.map((_, index) => numbers[0] + index));
  const types = events.map(({ type }) => type);
  expect(types.indexOf("text_delta")).toBeLessThan(types.lastIndexOf("replied"));
  expect(events.flatMap((event) => (event.type === "text_delta" ? event.text : [])).join("")).toBe("the answer");
});

test("a listener can neither change the session's state nor hear after it has left", async () => {
  const { session, heard } = await openFleet({ main: ["ok"] });
  let count = 0;
  const leave = session.subscribe((event) => {
    if (event.type !== "letter_queued") return;
    count += 1;
    Object.assign(event.letter, { text: "tampered" });
  });
  await session.send("first");
  leave();
  await session.send("second");
  expect(count).toBe(1);
  expect(heard("main")).not.toContain("tampered");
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
