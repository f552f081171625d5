import { describe, expect, test } from "vitest";
import { agentIn, begin, fail, look, reach, resultsOf, statusesIn, write } from "../../support/fleet.ts";
import { call, delegate, openFleet, together } from "../../support/library.ts";
import { gate, never } from "../../support/wait.ts";

const oneSlot = { settings: { subagents: { maxConcurrent: 1 } } };
const nested = { settings: { subagents: { maxDepth: 2 } } };
const kid = { task: "@@kid work" };

describe("pause", () => {
  test("takes hold at the end of the step, frees the slot, and lasts across a reopening with its steers", async () => {
    const step = gate();
    const { session, open, from, heard, read } = await openFleet(
      { kid: [step.before(write("a.txt")), "done"], other: ["done"] },
      oneSlot,
    );
    await session.delegate(kid);
    await session.delegate({ task: "@@other work" });
    await step.reached;
    await session.command("/agents pause a1");
    expect(statusesIn(session)).toEqual(["running", "queued"]);
    step.open();
    await session.settle();
    expect([statusesIn(session), read("a.txt")]).toEqual([["paused", "completed"], "text"]);
    await session.steer("a1", "go north");
    await session.close();

    const reopened = await open({ resume: session.id });
    expect((await reopened.settle()).agents[0]?.status).toBe("paused");
    await reopened.command("/agents resume a1 then east");
    expect((await reopened.settle()).agents[0]).toMatchObject({ status: "completed", files: ["a.txt"] });
    expect(from("kid").map(({ step }) => step)).toEqual([0, 1]);
    expect(heard("kid").match(/go north|then east/g)).toEqual(["go north", "then east"]);
  });

  test("that had not yet taken hold when the session closed takes hold at the reopening", async () => {
    const { session, open, from } = await openFleet({ kid: [never] });
    await session.delegate(kid);
    await expect.poll(() => from("kid")).toHaveLength(1);
    await session.command("/agents pause a1");
    await session.close();
    expect((await (await open({ resume: session.id })).settle()).agents[0]?.status).toBe("paused");
    expect(from("kid")).toHaveLength(1);
  });

  test("is called off by a resume before the step ends", async () => {
    const step = gate();
    const { session, from } = await openFleet({ kid: [step.before(look), "done"] });
    await session.delegate(kid);
    await step.reached;
    await session.command("/agents pause a1");
    await session.command("/agents resume a1");
    step.open();
    expect((await session.settle()).agents[0]?.status).toBe("completed");
    expect(from("kid")).toHaveLength(2);
  });

  test("keeps a queued agent from starting, and those behind it go first", async () => {
    const slot = gate();
    const { session, from } = await openFleet({ slow: [slot.before("done")], kid: ["done"] }, oneSlot);
    for (const name of ["slow", "kid1", "kid2"]) await session.delegate({ task: `@@${name} work` });
    await session.command("/agents pause a2");
    slot.open();
    await session.settle();
    expect([statusesIn(session), from("kid1")]).toEqual([["completed", "paused", "completed"], []]);
  });

  test("of a waiting parent lets its child finish, and the result is there once after the resume", async () => {
    const work = gate();
    const { session, heard } = await openFleet(
      { lead: [delegate("kid", { background: false }), "led"], kid: [work.before("done")] },
      nested,
    );
    await session.delegate({ task: "@@lead work" });
    await reach(session, "waiting", "running");
    await session.command("/agents pause a1");
    work.open();
    await session.settle();
    expect(statusesIn(session)).toEqual(["paused", "completed"]);
    await session.command("/agents resume a1");
    await session.settle();
    expect([statusesIn(session), resultsOf("a2", heard("lead"))]).toEqual([["completed", "completed"], 1]);
  });

  const waits = {
    "in the foreground": delegate("kid", { background: false }),
    "with wait_agents": together(delegate("kid"), call("wait_agents")),
  };
  async function pauseAwaited(first: ReturnType<typeof call>) {
    const [step, other] = [gate(), gate()];
    const fleet = await openFleet({
      main: [first, "ok"],
      kid: [step.before(look), "done"],
      other: [other.before("x")],
    });
    begin(fleet.session);
    await step.reached;
    await fleet.session.command("/agents pause a1");
    step.open();
    await expect.poll(() => agentIn(fleet.session, "a1").status).toBe("paused");
    return { ...fleet, other };
  }

  test.each(Object.entries(waits))("of an agent awaited %s settles, and goes on after a reopening", async (_, wait) => {
    const { session, open, from, heard } = await pauseAwaited(wait);
    expect((await session.settle()).status).toBe("waiting");
    await session.close();
    const reopened = await open({ resume: session.id });
    expect((await reopened.settle()).status).toBe("waiting");
    await reopened.command("/agents resume all");
    expect(await reopened.settle()).toMatchObject({ status: "completed", agents: [{ status: "completed" }] });
    expect([from("main").length, resultsOf("a1", heard("main"))]).toEqual([2, 1]);
  });

  test.each(Object.entries(waits))("of an agent awaited %s does not lock the user out of the chat", async (_, wait) => {
    const { session, heard } = await pauseAwaited(wait);
    expect((await session.send("still there?")).status).toBe("completed");
    expect(heard("main")).toMatch(/a1 .*paused[\s\S]*still there\?/);
  });

  test.each(Object.entries(waits))("of an agent awaited %s does not hold back another's result", async (_, wait) => {
    const { session, heard, other } = await pauseAwaited(wait);
    await session.command("/bg: @@other work");
    other.open();
    await session.settle();
    expect(resultsOf("a2", heard("main"))).toBe(1);
  });
});

describe("stop and resume", () => {
  test.each([
    ["running", "a1"],
    ["queued", "a2"],
    ["paused", "a3"],
  ])("a %s agent that is stopped reports once, and once more when it has been resumed", async (status, ref) => {
    const work = gate();
    const { session, heard } = await openFleet(
      { main: [together(delegate("kid1"), delegate("kid2"), delegate("kid3")), "ok"], kid: [work.before("done")] },
      oneSlot,
    );
    begin(session);
    await reach(session, "running", "queued", "queued");
    await session.command("/agents pause a3");
    expect(agentIn(session, ref).status).toBe(status);
    await session.command(`/agents stop ${ref}`);
    expect(await session.command(`/agents stop ${ref}`)).toContain("already ended");
    work.open();
    await session.settle();
    expect(agentIn(session, ref)).toMatchObject({ status: "stopped", reason: "stopped by the user", result: null });
    expect(resultsOf(ref, heard("main"))).toBe(1);

    await session.command(`/agents resume ${ref}`);
    await session.settle();
    expect([agentIn(session, ref).result, resultsOf(ref, heard("main"))]).toEqual(["done", 2]);
  });

  test("a resume right after a stop takes nothing from the request that was cut off", async () => {
    const stale = gate();
    const { session } = await openFleet({
      main: ["ok"],
      kid: ({ news }) => (news.includes("afresh") ? "fresh" : stale.before("stale")()),
    });
    await session.send("hi");
    await session.delegate(kid);
    await stale.reached;
    await Promise.all([session.command("/agents stop a1"), session.command("/agents resume a1 afresh")]);
    stale.open();
    expect((await session.settle()).agents).toMatchObject([{ status: "completed", result: "fresh" }]);
  });

  test("a failed agent goes on from its last finished step, also after a reopening", async () => {
    let broken = true;
    const { session, open, from } = await openFleet({
      main: [delegate("kid"), "ok"],
      kid: [look, () => (broken ? fail() : "done")],
    });
    expect((await session.send("go")).agents[0]?.status).toBe("failed");
    await session.close();
    broken = false;
    const reopened = await open({ resume: session.id });
    await reopened.command("/agents resume a1");
    expect((await reopened.settle()).agents[0]?.status).toBe("completed");
    expect(from("kid").map(({ step }) => step)).toEqual([0, 1, 1]);
  });

  test("what makes no sense in an agent's state is refused with the way out", async () => {
    const { session } = await openFleet({ kid: ["done"], slow: [never] });
    await (await session.delegate(kid)).result;
    await session.delegate({ task: "@@slow work" });
    await expect(session.command("/agents pause a1")).rejects.toThrow(/has ended/);
    await expect(session.command("/agents resume a1")).rejects.toThrow("/agents resume a1 <message>");
    await expect(session.command("/agents resume a2")).rejects.toThrow(/not paused/);
    await expect(session.steer("a2", " ")).rejects.toThrow(/empty/);
  });
});
