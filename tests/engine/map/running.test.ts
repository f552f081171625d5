import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import * as z from "zod";
import { fail, look } from "../../support/fleet.ts";
import { call, openFleet } from "../../support/library.ts";
import { jsonLines, mapIn, numbers, runMap, TASK } from "../../support/maps.ts";
import { gate, never } from "../../support/wait.ts";

const two = { settings: { subagents: { maxConcurrent: 2 } } };

test("rows come in order and typed, no model leads, and a finished item stays readable", async () => {
  const slow = gate();
  const { session, from, read } = await openFleet({
    w0: [slow.before('{"size":0}')],
    w: ({ task }) => {
      if (task.includes("@@w19")) slow.open();
      return `{"size":${task.length}}`;
    },
  });
  const outputSchema = z.object({ size: z.number() });
  const { rows, report } = await runMap(session, { items: numbers(20), outputSchema, output: "out.jsonl" });
  expect(rows.map(({ item }) => item)).toEqual(numbers(20));
  expect(rows[0]).toMatchObject({ index: 0, status: "completed", reason: null, output: { size: 0 }, files: [] });
  expect(jsonLines(read("out.jsonl"))).toEqual(rows);
  expect(report).toMatchObject({ ref: "m1", status: "completed", total: 20, completed: 20, pending: 0 });
  expect(report.usage.inputTokens).toBe(rows.reduce((sum, { usage }) => sum + usage.inputTokens, 0));
  expect([from("main"), session.report().agents]).toEqual([[], []]);
  expect(await session.command("/agents view m1.7")).toMatch(/## m1\.7: 7[\s\S]*@@w7 do your part[\s\S]*"size"/);
  await expect(session.command("/agents stop m1.7")).rejects.toThrow("m1.7 has ended");
  expect((await session.delegate({ task: "@@w0" })).ref).toBe("a1");
});

test("only a window of items is alive", async () => {
  const { session, model } = await openFleet({ w: [never] }, two);
  await session.map({ task: TASK, items: numbers(5000) });
  await expect.poll(() => model.requests).toHaveLength(2);
  expect(await session.command("/map")).toContain("2 running, 4,998 pending");
  await session.command("/agents set max 5");
  await expect.poll(() => model.requests).toHaveLength(5);
  expect(await session.command("/map items m1 pending")).toMatch(/\n\nm1\.5 +pending/);
});

test("first stops with a projection, and a resume repeats nothing", async () => {
  const { session, model } = await openFleet({ w: ["ok"] }, { limits: { price: { input: 1, output: 1 } } });
  const { report, statuses } = await runMap(session, { items: numbers(9), first: 3, agent: "answer" });
  expect(statuses).toEqual([...Array(3).fill("completed"), ...Array(6).fill("pending")]);
  expect(report.projection?.usage.costUsd).toBeCloseTo((report.usage.costUsd ?? 0) * 3, 10);
  await session.command("/map resume m1");
  expect((await session.settle()).maps).toMatchObject([{ status: "completed", completed: 9 }]);
  expect(model.requests.map(({ task, tools }) => [task, tools])).toEqual(
    numbers(9).map((n) => [`@@w${n} do your part`, []]),
  );
});

test("ten failures in a row pause it with the cause, and a retry starts the failures afresh", async () => {
  let isBroken = true;
  const { session, from } = await openFleet(
    { w: ({ step }) => (step === 0 ? look : isBroken ? fail() : "ok"), w0: ["ok"] },
    two,
  );
  const { report } = await runMap(session, { items: numbers(30) });
  expect(report).toMatchObject({
    status: "paused",
    reason: expect.stringMatching(/10 items failed in a row.*the model broke/),
  });
  expect((await session.settle()).maps[0].failed).toBeLessThan(13);
  await expect(session.command("/agents resume m1.1")).rejects.toThrow("its other items would go on too");
  isBroken = false;
  await session.command("/map retry m1");
  expect((await session.settle()).maps).toMatchObject([{ status: "completed", completed: 30, failed: 0 }]);
  expect([from("w0").length, from("w1").map(({ step }) => step)]).toEqual([1, [0, 1, 0, 1]]);
  await expect(session.command("/map retry m1")).rejects.toThrow("No item");
});

test("a retry runs only failures, also one by one, and leaves what was held back", async () => {
  const { session, model } = await openFleet({ w: fail, w0: ["ok"] });
  await runMap(session, { items: numbers(50), first: 3 });
  await session.command("/agents resume m1.2");
  await session.settle();
  await expect(session.command("/agents resume m1.0")).rejects.toThrow("m1.0 has completed");
  await session.command("/map retry m1");
  await session.settle();
  expect(await session.command("/agents resume all")).toContain("no sub-agent to resume");
  expect(model.requests.map(({ task }) => /@@w(\d+)/.exec(task)?.[1]).join("")).toBe("012212");
});

test("under a budget, the window opens only once a reply has shown what one costs", async () => {
  const settings = { budget: { tokens: 30_000 }, subagents: { maxConcurrent: 64 } };
  const { session } = await openFleet({ w: ["word ".repeat(3000)] }, { settings });
  const { report } = await runMap(session, { items: numbers(64), agent: "answer" });
  expect(report.usage.outputTokens).toBeLessThan(35_000);
});

test("a budget stops it, and when that is raised each item goes on from its last step", async () => {
  const { session, model } = await openFleet({ w: [look, "ok"] }, { settings: { budget: { tokens: 12_000 } } });
  const { report, statuses } = await runMap(session, { items: numbers(12) });
  expect(report).toMatchObject({
    status: "incomplete",
    reason: expect.stringContaining("budget ran out"),
    failed: 0,
    incomplete: 0,
  });
  expect(statuses).toContain("pending");
  expect(report.usage.inputTokens + report.usage.outputTokens).toBeLessThanOrEqual(12_000);
  await session.command("/budget 1m");
  expect((await session.settle()).maps).toMatchObject([{ status: "completed", completed: 12 }]);
  expect(model.requests).toHaveLength(24);
});

test.each([
  ["/map pause m1", "paused", "/map resume m1"],
  ["/map stop m1", "stopped", "/map resume m1"],
  ["/halt", "stopped", "/agents resume all"],
])("after %s and a restart, it goes on with no step lost", async (hold, status, goOn) => {
  const step = gate();
  const { session, open, from, read } = await openFleet({ w: ["ok"], w3: [look, step.before(look), "ok"] }, two);
  await session.map({ task: TASK, items: numbers(200), output: "out.jsonl" });
  await step.reached;
  await session.command(hold);
  step.open();
  const [held] = (await session.settle()).maps;
  expect([held.status, held.stopped]).toEqual([status, 0]);
  expect(jsonLines(read("out.jsonl")).filter((row) => row.status === "completed")).toHaveLength(held.completed);
  await session.close();
  const again = await open({ resume: session.id });
  await again.command(goOn);
  expect((await again.settle()).maps).toMatchObject([{ status: "completed", completed: 200 }]);
  expect([from("w0").length, from("w3").filter(({ step }) => step === 0).length]).toEqual([1, 1]);
});

test("one item can be steered and stopped, and the rest go on", async () => {
  const step = gate();
  const { session, heard } = await openFleet({ w: ["ok"], w1: [never], w2: [step.before(look), "ok"] });
  const map = await session.map({ task: TASK, items: numbers(4) });
  await step.reached;
  await session.steer("m1.2", "go north");
  await session.command("/agents stop m1.1");
  await expect(session.steer("m1", "hello")).rejects.toThrow("runs no model");
  step.open();
  expect(await map.result).toMatchObject({ status: "incomplete", completed: 3, stopped: 1 });
  expect(heard("w2")).toContain("go north");
  expect(await session.command("/map items m1 failures")).toMatch(/\n\nm1\.1 +stopped +1 +stopped by the user$/);
});

test("a command that an item leaves running ends with it", async () => {
  const serve = call("run_command", { command: "echo $$ > pid; sleep 60", background: true });
  const wait = call("run_command", { command: "until test -s pid; do sleep 0.01; done" });
  const { session, read } = await openFleet({ w: [serve, wait, "ok"] }, { settings: { permissions: { mode: "all" } } });
  expect((await runMap(session, { items: ["0"] })).statuses).toEqual(["completed"]);
  expect(() => process.kill(Number(read("pid")), 0)).toThrow();
});

test("a table for a spreadsheet keeps every column, and has no formula", async () => {
  const files = { "t.csv": "\uFEFFid,status\n-1,@open\n" };
  const { session, read } = await openFleet({ w: ['{"id":" =1+1","tags":["a"]}'] }, { files });
  const outputSchema = { type: "object", properties: { id: {}, tags: {} } };
  await runMap(session, { itemsFile: "t.csv", task: "@@w {{id}}", outputSchema, output: "out.csv" });
  expect(read("out.csv")).toBe(
    `\uFEFFid,status,map_status,reason,map_id,tags\r\n-1,"'@open",completed,,"' =1+1","[""a""]"\r\n`,
  );
});

test("a file that is not the map's is never overwritten", async () => {
  const step = gate();
  const { session, read, write } = await openFleet({ w: [step.before("ok")] }, { files: { "mine.csv": "mine" } });
  const start = (output: string) => session.map({ task: TASK, items: ["0"], output });
  await expect(start("mine.csv")).rejects.toThrow("is not this map's");
  await expect(start("nowhere/out.csv")).rejects.toThrow("its folder does not exist");
  const map = await start("out.csv");
  write("out.csv", "edited");
  step.open();
  expect(await map.result).toMatchObject({
    status: "failed",
    completed: 1,
    reason: expect.stringContaining("not overwritten"),
  });
  expect([read("mine.csv"), read("out.csv"), mapIn(session).ref]).toEqual(["mine", "edited", "m1"]);
});

test("the rows follow no link that an item has left in their way", async () => {
  const step = gate();
  const { session, cwd, root, read, write } = await openFleet({ w: [step.before("ok")] });
  write("../victim.txt", "mine");
  const map = await session.map({ task: TASK, items: ["0"], output: "out.jsonl" });
  const draft = join(cwd, `.flotilla-${map.id}.tmp`);
  await expect.poll(() => read("out.jsonl")).toContain("pending");
  symlinkSync(join(root, "victim.txt"), draft);
  step.open();
  expect([(await map.result).status, read("../victim.txt")]).toEqual(["completed", "mine"]);
});

test("a program keeps an agent, a tool and a name that maps have since come to use", async () => {
  const tools = [{ name: "map_task", description: "Mine.", input: z.object({}), run: () => "my own tool" }];
  const agents = [{ name: "answer", description: "Mine.", prompt: "Be mine." }];
  const { session, heard } = await openFleet(
    { w: [call("map_task"), "ok"] },
    { tools, agents, settings: { permissions: { mode: "all" } } },
  );
  await (await session.delegate({ task: "@@w", agent: "answer", name: "m1" })).result;
  expect(heard("w")).toContain("my own tool");
  expect((await runMap(session, { items: ["0"] })).report.ref).toBe("m2");
});
