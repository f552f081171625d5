import { expect, test } from "vitest";
import { fail, resultsOf, write } from "../../support/fleet.ts";
import { call, delegate, openFleet, together } from "../../support/library.ts";
import { jsonLines, numbers, TASK } from "../../support/maps.ts";

const map = (length: number, more: object = {}) => call("map_task", { task: TASK, items: numbers(length), ...more });
const few = { subagents: { maxPerTurn: 10 } };

test("the parent reads one result, with the failures first and the file that has all", async () => {
  const main = [map(30), call("wait_agents"), call("read_agent", { id: "m1.29" }), "done"];
  const long = `${"word ".repeat(2000)}end`;
  const { session, heard, read, from } = await openFleet({ main, w: [long], w7: fail });
  const { maps, agents } = await session.send("go");
  expect([resultsOf("m1", heard("main")), agents, from("w1")[0].tools.includes("send_message")]).toEqual([
    1,
    [],
    false,
  ]);
  expect(heard("main")).toMatch(
    /m1 .*: incomplete\nReason: 1 of 30 items did not complete\nItems: 29 completed, 1 failed/,
  );
  expect(heard("main")).toMatch(/failures first .*\n> \{"index":7,.*the model broke/);
  expect(heard("main")).toContain(maps[0].output);
  expect(from("main")[3].news).toContain(long);
  expect(jsonLines(read(maps[0].output ?? ""))[29].result).toBe(long);
});

test("after a retry, the parent reads only the rows that are new", async () => {
  let tries = 0;
  const w2 = () => (tries++ === 0 ? fail() : "second time lucky");
  const { session, from } = await openFleet({ main: [map(4), call("wait_agents"), "done", "noted"], w: ["old"], w2 });
  await session.send("go");
  await session.command("/map retry m1");
  await session.settle();
  expect(
    from("main")
      .at(-1)
      ?.news.match(/\{"index".*/g),
  ).toEqual([expect.stringContaining("second time lucky")]);
});

test.each([
  ["once", 20, "completed"],
  ["no: too dear", 3, "incomplete"],
])("a long map runs three items, and asks with the projected cost: %s", async (answer, completed, status) => {
  const asked: unknown[] = [];
  const fleet = await openFleet(
    { main: [map(20, { paths: ["{{item}}.txt"] }), "noted"], w: ["ok"] },
    {
      settings: few,
      limits: { price: { input: 100, output: 100 } },
      onQuestion({ text, detail }) {
        asked.push(text, detail, fleet.from("w").length);
        return answer;
      },
    },
  );
  expect((await fleet.session.send("go")).maps).toMatchObject([{ completed, status }]);
  expect(asked).toEqual([
    expect.stringMatching(/3 of its 20 items.*about \$\d.*the other 17\?/),
    `${TASK}\n\nWrites to: {{item}}.txt`,
    3,
  ]);
});

test.each([
  [null, 3],
  [1_000_000, 20],
])("with nobody to ask and a budget of %s, it runs %i items", async (tokens, completed) => {
  const { session } = await openFleet(
    { main: [map(20), "noted"], w: ["ok"] },
    { settings: { ...few, budget: { tokens } } },
  );
  expect((await session.send("go")).maps).toMatchObject([{ completed }]);
});

test("items count toward maxPerTurn, also those of maps that start together", async () => {
  const main = [together(map(8), map(8)), delegate("w"), "noted"];
  const { session, from, heard } = await openFleet({ main, w: ["ok"] }, { settings: few });
  await session.send("go");
  expect([from("w").length, heard("main").includes("(maxPerTurn) is reached")]).toEqual([10, true]);
});

test.each([
  [{ permissions: { deny: ["delegate_task"] } }, {}, "delegate_task"],
  [{ permissions: { deny: ["delegate_task(explore)"] } }, { agent: "explore" }, "delegate_task(explore)"],
  [
    { permissions: { deny: ["read_file(list.txt)"] } },
    { items: undefined, items_file: "list.txt" },
    "read_file(list.txt)",
  ],
  [{ permissions: { deny: ["edit_file(*.csv)"] } }, { output: "out.csv" }, "edit_file(*.csv)"],
  [{ subagents: { mode: "manual" } }, {}, "the delegation mode is manual"],
  [{ subagents: { enabled: false } }, {}, 'no tool called "map_task"'],
])("what binds a delegation or a file binds a map: %j", async (settings, more, reason) => {
  const { session, heard } = await openFleet(
    { main: [map(2, more), "noted"] },
    { settings, files: { "list.txt": "1" } },
  );
  expect((await session.send("go")).maps).toEqual([]);
  expect(heard("main")).toContain(reason);
});

test("an agent that cannot write files gets no file written by a map", async () => {
  const agents = [{ name: "reader", description: "Reads.", prompt: "Read.", tools: ["read_file"] }];
  const { session, heard, read } = await openFleet(
    { lead: [map(1, { output: "x.csv" }), "ok"] },
    { agents, settings: { subagents: { maxDepth: 2 } } },
  );
  await (await session.delegate({ task: "@@lead", agent: "reader" })).result;
  expect([heard("lead").includes("You cannot write files"), read("x.csv")]).toEqual([true, undefined]);
});

test("an approval of paths covers each item's own, but no protected folder and nothing above it", async () => {
  const items = ["a", "../b", ".git/c"];
  const w = ({ task, step }) => (step === 0 ? write(`out/${task.match(/@@w (\S+)/)[1]}`) : "ok");
  const asked: string[] = [];
  const onQuestion = ({ text }) => (asked.push(text) === 1 ? "once" : "no");
  const main = [call("map_task", { task: "@@w {{item}}", items, paths: ["out/{{item}}"] }), "noted"];
  const { session, read } = await openFleet({ main, w }, { settings: { permissions: { mode: "ask" } }, onQuestion });
  await session.send("go");
  expect([asked.length, ...items.map((item) => read(`out/${item}`))]).toEqual([3, "text", undefined, undefined]);
});

test("a parent hears that its map has paused", async () => {
  const { session, heard } = await openFleet({ main: [map(40), "noted"], w: fail });
  expect((await session.send("go")).maps).toMatchObject([{ status: "paused" }]);
  expect(heard("main")).toMatch(/The map is paused: \d+ items failed in a row/);
});

test("a sub-agent's map ends with one result for it, and its items start no agents", async () => {
  const scripts = { main: [delegate("lead", { background: false }), "done"], lead: [map(3), "all in"], w: ["ok"] };
  const { session, heard, from } = await openFleet(scripts, {
    settings: { subagents: { maxDepth: 3, maxConcurrent: 1 } },
  });
  await session.send("go");
  expect([resultsOf("m1", heard("lead")), resultsOf("m1", heard("main"))]).toEqual([1, 0]);
  expect(from("w")[0].tools.join()).not.toMatch(/delegate_task|map_task/);
});
