import type { ScriptedReply, ScriptedRequest } from "flotilla-agents";
import { describe, expect, test } from "vitest";
import { begin, busywork, look, reach, statusesIn } from "../../support/fleet.ts";
import { call, delegate, openFleet } from "../../support/library.ts";
import { gate, MINUTE, never, skippableClock } from "../../support/wait.ts";

const kid = { task: "@@kid work" };

/** Goes on until it is left with no tools. */
const tireless = (step: (request: ScriptedRequest) => ScriptedReply) => (request: ScriptedRequest) =>
  request.tools.length > 0 ? step(request) : "what I have so far";

describe("steps", () => {
  const plodder = { name: "plodder", description: "Plods.", prompt: "Plod.", maxSteps: 4 };

  test.each([
    ["the call's max_steps", { agent: "plodder", max_steps: 6 }, 6],
    ["its definition's limit", { agent: "plodder" }, 4],
    ["maxSteps, round after round", {}, 23],
  ])("an agent that makes progress gets %s, and one more request to report", async (_, input, limit) => {
    const { session, from } = await openFleet(
      { main: [delegate("kid", input), "ok"], kid: tireless(busywork) },
      { agents: [plodder], settings: { subagents: { maxSteps: 23 } } },
    );
    expect((await session.send("go")).agents).toMatchObject([
      { status: "incomplete", reason: expect.stringContaining(`${limit} steps`), result: "what I have so far" },
    ]);
    expect(from("kid")).toHaveLength(limit + 1);
  });

  test("an agent that answers in its last step has completed", async () => {
    const { session } = await openFleet({ kid: [look, "done"] });
    expect((await (await session.delegate({ ...kid, maxSteps: 2 })).result).status).toBe("completed");
  });

  test("a call made in place of the last report is not run", async () => {
    const { session, read } = await openFleet({ kid: [look, call("create_file", { path: "a.txt", content: "x" })] });
    expect((await (await session.delegate({ ...kid, maxSteps: 1 })).result).status).toBe("incomplete");
    expect(read("a.txt")).toBeUndefined();
  });

  test.each<[string, (request: ScriptedRequest) => ScriptedReply, number]>([
    ["whose calls all fail", ({ step }) => call("read_file", { path: `missing${step}` }), 10],
    ["that repeats one call", () => look, 20],
    ["that goes back and forth", ({ step }) => busywork({ step: step % 2 }), 20],
    ["that did one new thing in its second round", ({ step }) => (step === 19 ? busywork({ step }) : look), 30],
  ])("an agent %s ends as looping after its first barren round", async (_, step, steps) => {
    const { session, from } = await openFleet({ kid: tireless(step) });
    expect(await (await session.delegate(kid)).result).toMatchObject({
      status: "incomplete",
      reason: expect.stringContaining("looping"),
      result: "what I have so far",
    });
    expect(from("kid")).toHaveLength(steps + 1);
  });

  test("the same call with a new result is progress", async () => {
    const fleet = await openFleet({
      kid({ step }) {
        fleet.write("log.txt", `line ${step}`);
        return step < 25 ? call("read_file", { path: "log.txt" }) : "done";
      },
    });
    expect((await (await fleet.session.delegate(kid)).result).status).toBe("completed");
  });

  test("a main agent that loops is ended too", async () => {
    const { session } = await openFleet({ main: tireless(() => look) });
    expect(await session.send("go")).toMatchObject({ status: "incomplete", text: "what I have so far" });
  });
});

describe("clocks", () => {
  const subagents = { timeout: "10m", inactivityTimeout: "2h", maxConcurrent: 1, maxDepth: 2 };
  const options = { settings: { subagents, questions: { personTimeout: "2h" } } };

  test("a run fails when its timeout is up, and says so", async () => {
    const skip = skippableClock();
    const { session } = await openFleet({ kid: [never] }, options);
    const { result } = await session.delegate(kid);
    await skip(9 * MINUTE);
    expect(statusesIn(session)).toEqual(["running"]);
    await skip(MINUTE);
    expect(await result).toMatchObject({ status: "failed", reason: expect.stringMatching(/timed out after 10m/) });
  });

  test("a silent model fails the agent, which says for how long", async () => {
    const skip = skippableClock();
    const silence = gate();
    const { session } = await openFleet({ kid: [silence.before("late")] });
    const { result } = await session.delegate(kid);
    await silence.reached;
    await skip(5 * MINUTE);
    expect(await result).toMatchObject({ status: "failed", reason: expect.stringMatching(/silent for 5m/) });
  });

  test("the timeout does not run for a queued agent, nor for a parent that waits", async () => {
    const skip = skippableClock();
    const { session } = await openFleet(
      { lead: [delegate("slow", { background: false }), "led"], slow: [never], kid: ["done"] },
      options,
    );
    await session.delegate({ task: "@@slow work" });
    await session.delegate({ task: "@@lead work" });
    await skip(10 * MINUTE);
    await reach(session, "failed", "waiting", "running");
    await session.delegate(kid);
    await skip(10 * MINUTE);
    await reach(session, "failed", "completed", "failed", "completed");
  });

  test("the timeout stands still during a pause and a question, and then goes on from where it was", async () => {
    const skip = skippableClock();
    const [step, answer] = [gate(), gate()];
    const { session, from } = await openFleet(
      { kid: [step.before(look), call("ask_user", { question: "Well?" }), never] },
      {
        ...options,
        onQuestion: () =>
          answer
            .before("")()
            .then(() => "yes"),
      },
    );
    await session.delegate(kid);
    await step.reached;
    await skip(6 * MINUTE);
    await session.command("/agents pause a1");
    step.open();
    await reach(session, "paused");
    await skip(60 * MINUTE);
    await session.command("/agents resume a1");
    await answer.reached;
    await skip(60 * MINUTE);
    answer.open();
    await expect.poll(() => from("kid")).toHaveLength(3);
    await skip(3 * MINUTE);
    expect(statusesIn(session)).toEqual(["running"]);
    await skip(MINUTE);
    expect(statusesIn(session)).toEqual(["failed"]);
  });

  test("the timeout does not run while the session is closed", async () => {
    const skip = skippableClock();
    const work = gate();
    const { session, open, from } = await openFleet({ kid: [work.before("done")] }, options);
    await session.delegate(kid);
    await work.reached;
    await session.close();
    await skip(60 * MINUTE);
    const settled = (await open({ resume: session.id })).settle();
    await expect.poll(() => from("kid")).toHaveLength(2);
    await skip(MINUTE);
    work.open();
    expect((await settled).agents[0]?.status).toBe("completed");
  });

  test("the main agent's turn has no timeout until it is moved to the background", async () => {
    const skip = skippableClock();
    const work = gate();
    const { session } = await openFleet({ main: [work.before("late")] }, options);
    begin(session);
    await work.reached;
    await skip(30 * MINUTE);
    expect(session.report().status).toBe("running");
    await session.command("/bg current");
    await skip(9 * MINUTE);
    expect(statusesIn(session)).toEqual(["running"]);
    await skip(MINUTE);
    expect(statusesIn(session)).toEqual(["failed"]);
  });
});
