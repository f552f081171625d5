// Where two of the fleet's mechanisms meet: failures and messages, halts and stops, budgets and evidence.

import { expect, test } from "vitest";
import { begin, fail, reach, resultsOf, statusesIn, write } from "../../support/fleet.ts";
import { call, count, delegate, openFleet, together } from "../../support/library.ts";
import { deleteFile, openTools, readFile } from "../../support/tools.ts";
import { gate, never } from "../../support/wait.ts";

test("a result that arrives during a turn that fails wakes the main agent again", async () => {
  const [kid, failing] = [gate(), gate()];
  let requests = 0;
  const turns = [() => delegate("kid"), () => failing.before("")().then(fail), () => "got it"];
  const { session, heard } = await openFleet({ main: () => turns[requests++](), kid: [kid.before("found")] });
  const settled = session.send("go");
  await failing.reached;
  kid.open();
  await reach(session, "completed");
  failing.open();
  expect(await settled).toMatchObject({ status: "completed", text: "got it" });
  expect(resultsOf("a1", heard("main"))).toBe(1);
});

test("resume all after a halt leaves an agent that the user had stopped", async () => {
  const { session } = await openFleet({ kid: never, main: ["noted"] });
  for (const name of ["kid1", "kid2"]) await session.delegate({ task: `@@${name} go` });
  await session.command("/agents stop a1");
  await session.command("/halt");
  await session.command("/agents resume all");
  await reach(session, "stopped", "running");
});

test("a task that was never begun gives way to the one that it is resumed with", async () => {
  const { session, heard } = await openFleet(
    { blocker: never, kid: ["ok"] },
    { settings: { subagents: { maxConcurrent: 1 } } },
  );
  await session.delegate({ task: "@@blocker" });
  await session.delegate({ task: "@@kid OLD" });
  await session.command("/agents stop a2");
  await session.command("/agents stop a1");
  await (await session.delegate({ task: "NEW", resume: "a2" })).result;
  expect(heard("kid")).toMatch(/stopped before you began[^\n]*\n@@kid OLD\n\nNEW/);
});

test("a line of agents that wait for one claim is not reported at every move", async () => {
  const calls = ["kid1", "kid2", "kid3", "kid4"].flatMap((name) => delegate(name, { paths: ["src"] }).calls);
  const { session, heard } = await openFleet({ main: [{ calls }, "noted"], kid: ["done"] });
  await session.send("go");
  expect(statusesIn(session)).toEqual(Array(4).fill("completed"));
  expect(count(heard("main"), ") is waiting for")).toBe(0);
});

test("after a top-up, the result still lists the files changed before it", async () => {
  const hold = gate();
  const { session } = await openFleet({ main: ["noted"], kid: [hold.before(write("a.txt")), write("b.txt"), "done"] });
  await session.command("/bg: @@kid go");
  await hold.reached;
  await session.command("/budget 10");
  hold.open();
  await session.settle();
  expect(statusesIn(session)).toEqual(["incomplete"]);
  await session.command("/budget off");
  expect((await session.settle()).agents).toMatchObject([{ status: "completed", files: ["a.txt", "b.txt"] }]);
});

test("the evidence does not call a stopped agent's command running", async () => {
  const { session, heard, read } = await openFleet(
    { main: [delegate("kid"), "noted"], kid: [call("run_command", { command: "touch began; sleep 60" })] },
    { settings: { permissions: { mode: "all" } } },
  );
  begin(session);
  await expect.poll(() => read("began")).toBe("");
  await session.command("/agents stop a1");
  await session.settle();
  expect(heard("main")).toContain("sleep 60 (stopped with its agent)");
});

test("another agent's file cannot be deleted after reading only its top", async () => {
  const { use, subAgent, read } = await openTools();
  await subAgent().use(write("notes.txt", "one\ntwo\n"));
  await use(readFile("notes.txt", { limit: 1 }));
  expect(await use(deleteFile("notes.txt"))).toMatchObject({ ok: false, text: expect.stringContaining("a1") });
  expect(read("notes.txt")).toBe("one\ntwo\n");
});

test("an approved glob opens neither .git nor what is above it", async () => {
  const hook = write(".git/hooks/pre-commit");
  const { session, questions, read } = await openTools({
    permissions: { mode: "ask" },
    answer: ({ text }) => (text.includes("delegate_task") ? "once" : "no"),
    scripts: { main: [delegate("kid", { paths: ["{.git,src}/**"], background: false }), "ok"], kid: [hook, "done"] },
  });
  await session.send("go");
  expect([questions.at(-1).text, read(".git/hooks/pre-commit")]).toEqual([
    expect.stringContaining("protected"),
    undefined,
  ]);
  await expect(session.delegate({ task: "go", paths: ["src/*/../../.."] })).rejects.toThrow("cannot follow a glob");
});

test("an agent fails instead of queueing for the claim of one that waits for it", async () => {
  const team = together(delegate("first"), delegate("second", { after: ["a2"] }));
  const { session } = await openFleet(
    { main: ["noted"], lead: [team, "done"], first: never },
    { settings: { subagents: { maxDepth: 2 } } },
  );
  await session.delegate({ task: "@@lead", paths: ["src"] });
  await reach(session, "waiting", "running", "queued");
  // Resumed alone, a2 leaves its parent and gets a claim of its own. a3 is still to start after it.
  for (const order of ["stop a1", "resume a2", "stop a2", "resume all"]) await session.command(`/agents ${order}`);
  const { agents } = await session.settle();
  expect(statusesIn(session)).toEqual(["completed", "failed", "failed"]);
  expect(agents[1]?.reason).toMatch(/claim of a1.*deadlock/);
});

test("the fleet settles when a timed wait runs out beside a foreground call to a paused agent", async () => {
  const kid = gate();
  const waits = together(delegate("kid", { background: false }), call("wait_agents", { timeout_seconds: 1 }));
  const { session } = await openFleet({ main: [waits, "noted"], kid: [kid.before(call("list_dir")), "done"] });
  const settled = session.send("go");
  await kid.reached;
  await session.command("/agents pause a1");
  kid.open();
  expect((await settled).agents).toMatchObject([{ status: "paused" }]);
});
