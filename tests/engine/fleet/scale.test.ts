// What must hold when agents and calls are many. How fast it goes is the benchmark's business.

import { expect, test } from "vitest";
import { agentIn } from "../../support/fleet.ts";
import { stored } from "../../support/journal.ts";
import { call, delegate, openFleet, together } from "../../support/library.ts";
import { gate } from "../../support/wait.ts";

const times = <Item>(count: number, make: (index: number) => Item) => Array.from({ length: count }, (_, i) => make(i));
const wide = { limits: { contextWindow: 10_000_000 }, settings: { subagents: { maxPerTurn: 1000 } } };

test("a line for one claim is served in order, with a few events for each agent", async () => {
  const line = together(...times(60, (index) => delegate(`kid${index}`, { paths: ["src"] })));
  const hold = gate();
  const { session, home, from } = await openFleet(
    { main: [line, "ok"], kid0: [hold.before("done")], kid: ["done"] },
    wide,
  );
  const settled = session.send("go");
  await expect.poll(() => from("main")).toHaveLength(2);
  hold.open();
  await settled;
  expect(from("kid").map(({ task }) => /kid(\d+)/.exec(task)?.[1])).toEqual(times(60, String));
  expect(stored(home, "status_changed").length).toBeLessThan(60 * 8);
});

test("a holder that is paused is named to all of a long line, which then rests", async () => {
  const [first, second] = [gate(), gate()];
  const { session } = await openFleet({
    kid0: [first.before("done")],
    kid1: [second.before(call("list_dir")), "done"],
    kid: ["done"],
  });
  for (const index of times(12, Number)) await session.delegate({ task: `@@kid${index} work`, paths: ["src"] });
  first.open();
  await second.reached;
  expect(agentIn(session, "a3").reason).toContain("the claim of a2");
  expect(agentIn(session, "a12").reason).toBe("waiting for its turn to claim src");

  await session.command("/agents pause a2");
  second.open();
  await session.settle();
  expect(agentIn(session, "a12").reason).toContain("a2 is paused");
  await session.command("/agents resume a2");
  expect((await session.settle()).agents.map(({ status }) => status)).toEqual(times(12, () => "completed"));
});

test("a parent that waits for hundreds in the foreground is not journaled anew for each", async () => {
  const all = together(...times(300, (index) => delegate(`kid${index}`, { background: false })));
  const { session, events, heard } = await openFleet({ main: [all, "ok"], kid: ["done"] }, wide);
  await session.send("go");
  expect(heard("main").match(/: completed/g)).toHaveLength(300);
  expect(events.filter((event) => event.type === "status_changed" && event.ref === "main").length).toBeLessThan(60);
});

test("among hundreds of calls, each read sees the write before it and not the one after", async () => {
  const round = (index: number) => [
    call("edit_file", { path: `${index % 3}/file.txt`, old_text: "<", new_text: `${index} <` }),
    call("read_file", { path: `${index % 3}/file.txt` }),
  ];
  const files = Object.fromEntries(times(3, (index) => [`${index}/file.txt`, "<"]));
  const { session, events } = await openFleet(
    { main: [together(...times(90, round).flat()), "ok"] },
    { ...wide, files },
  );
  await session.send("go");
  const lastSeen = events.flatMap((event) =>
    event.type === "call_ended" && event.tool === "read_file" ? Number(/(\d+) <$/.exec(event.text)?.[1]) : [],
  );
  expect(lastSeen.toSorted((a, b) => a - b)).toEqual(times(90, Number));
});

test("a reply with more than 10,000 calls runs none, and the model is told", async () => {
  const replies = [together(...times(10_001, () => call("list_dir"))), "fewer"];
  const { session, events, heard } = await openFleet({ main: () => replies.shift() ?? "" }, wide);
  expect(await session.send("go")).toMatchObject({ status: "completed", text: "fewer" });
  expect(heard("main")).toContain("at most 10,000 tool calls");
  expect(events.filter(({ type }) => type === "call_started")).toEqual([]);
});

test("an ended agent is read back from the journal with what it had seen", async () => {
  const overwrite = call("create_file", { path: "a.txt", content: "new" });
  const { session, read, from } = await openFleet(
    { kid: [call("read_file", { path: "a.txt" }), "read it", overwrite, "wrote it"] },
    { files: { "a.txt": "old" } },
  );
  await (await session.delegate({ task: "@@kid read" })).result;
  const { result } = await (await session.delegate({ task: "now write", resume: "a1" })).result;
  expect([result, read("a.txt"), from("kid").length]).toEqual(["wrote it", "new", 4]);
});

test("a pause at the root of agents that each wait for the two before them lets the fleet rest", async () => {
  const hold = gate();
  const { session } = await openFleet({ kid0: [hold.before(call("list_dir")), "done"], kid: ["done"] });
  for (const index of times(48, Number)) {
    const after = [index - 1, index].filter((number) => number > 0).map((number) => `a${number}`);
    await session.delegate({ task: `@@kid${index} work`, after });
  }
  await hold.reached;
  await session.command("/agents pause a1");
  hold.open();
  expect((await session.settle()).agents.filter(({ status }) => status === "queued")).toHaveLength(47);
});

test("an agent that waits for a slot is told when a new holder takes its paths", async () => {
  const [first, second] = [gate(), gate()];
  const scripts = { kid0: [first.before("done")], kid1: [second.before("done")], kid: ["done"] };
  const { session } = await openFleet(scripts, { settings: { subagents: { maxConcurrent: 1 } } });
  await session.delegate({ task: "@@kid0 work" });
  for (const name of ["kid1", "kid2"]) await session.delegate({ task: `@@${name} work`, paths: ["src"] });
  first.open();
  await second.reached;
  expect(agentIn(session, "a3").reason).toContain("the claim of a2");
});
