import { describe, expect, test } from "vitest";
import { begin, fail, look, reach, statusesIn } from "../../support/fleet.ts";
import { call, count, delegate, openFleet, together } from "../../support/library.ts";
import { gate, never } from "../../support/wait.ts";

const oneSlot = { settings: { subagents: { maxConcurrent: 1 } } };
const nested = { settings: { subagents: { maxDepth: 2 } } };
const kid = { task: "@@kid work" };

describe("steering", () => {
  test("the user's steers reach the agent before its next request, once and in order", async () => {
    const step = gate();
    const { session, from, heard } = await openFleet({ kid: [step.before(look), look, "done"] });
    await session.delegate(kid);
    await step.reached;
    await session.steer("a1", "go north");
    await session.command("/agents steer a1 then east");
    step.open();
    await session.settle();
    expect(from("kid")[1]?.news).toMatch(/user:\ngo north[\s\S]*user:\nthen east/);
    expect(count(heard("kid"), "go north")).toBe(1);
  });

  test("a parent's steer reaches a queued agent with its task, and is not passed off as the user's", async () => {
    const slot = gate();
    const { session, from } = await openFleet(
      {
        main: [together(delegate("slow"), delegate("kid"), call("send_message", { to: "a2", text: "go north" })), "ok"],
        slow: [slot.before("done")],
        kid: ["done"],
      },
      oneSlot,
    );
    begin(session);
    await expect.poll(() => session.report().text).toBe("ok");
    slot.open();
    await session.settle();
    expect(from("kid").map(({ news }) => news)).toEqual([expect.stringMatching(/main agent.*\ngo north/)]);
  });

  test("a finding wakes an idle parent while its sender works on", async () => {
    const work = gate();
    const { session, heard } = await openFleet({
      main: [delegate("kid"), "started", "noted"],
      kid: [work.before(call("send_message", { to: "parent", text: "reef ahead" })), never],
    });
    begin(session);
    await expect.poll(() => session.report().text).toBe("started");
    work.open();
    await expect.poll(() => session.report().text).toBe("noted");
    expect(heard("main").match(/finding from a1 .*\n> reef ahead/g)).toHaveLength(1);
    expect(statusesIn(session)).toEqual(["running"]);
  });

  test("a steer wakes an agent that waits for its children", async () => {
    const { session, heard } = await openFleet({ lead: [delegate("kid"), "idle"], kid: [never] }, nested);
    await session.delegate({ task: "@@lead work" });
    await reach(session, "waiting", "running");
    await session.steer("a1", "hurry");
    await expect.poll(() => heard("lead")).toContain("hurry");
  });

  test("a steer that comes during the final answer is acted on", async () => {
    const answer = gate();
    const { session } = await openFleet({ kid: [answer.before("first draft"), ({ news }) => `redone: ${news}`] });
    const { result } = await session.delegate(kid);
    await answer.reached;
    await session.steer("a1", "in French");
    answer.open();
    expect((await result).result).toMatch(/^redone: [\s\S]*in French/);
  });

  test("a steer that races the finish is acted on or refused, whenever it lands", async () => {
    const outcomes = new Set<string>();
    for (let ticks = 0; !outcomes.has("refused"); ticks += 3) {
      const answer = gate();
      const { session, heard } = await openFleet({ kid: [answer.before("done"), "done again"] });
      const { result } = await session.delegate(kid);
      await answer.reached;
      answer.open();
      for (let tick = 0; tick < ticks; tick++) await null;
      if (ticks > 120) await result;
      const refusal = await session.steer("a1", "one more thing").catch((error: Error) => error.message);
      await result;
      expect(count(heard("kid"), "one more thing")).toBe(refusal ? 0 : 1);
      if (refusal) expect(refusal).toMatch(/has ended \(completed\).*Resume/);
      outcomes.add(refusal ? "refused" : "read");
    }
    expect(outcomes).toContain("read");
  });

  test("a steer is refused while the agent writes the report that its step limit asked for", async () => {
    const report = gate();
    const { session } = await openFleet({ kid: [look, report.before("partial")] });
    await session.delegate({ ...kid, maxSteps: 1 });
    await report.reached;
    await expect(session.steer("a1", "more")).rejects.toThrow(/last report/);
  });

  test("a steer that a failure kept from the agent is listed in its result", async () => {
    const step = gate();
    const { session, heard } = await openFleet({
      main: [delegate("kid"), "ok"],
      kid: () => step.before("")().then(fail),
    });
    begin(session);
    await step.reached;
    await session.steer("a1", "go north");
    step.open();
    await session.settle();
    expect(heard("main")).toContain("too late: go north");
  });

  test("a parent that steers a finished agent is told to resume it", async () => {
    const { session, from, heard } = await openFleet({
      main: [delegate("kid", { background: false }), call("send_message", { to: "a1", text: "more" }), "ok"],
      kid: ["done"],
    });
    await session.send("go");
    expect(heard("main")).toMatch(/cannot be steered. Resume/);
    expect(from("kid")).toHaveLength(1);
  });
});
