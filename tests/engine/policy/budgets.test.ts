import type { ScriptedRequest, Usage } from "flotilla-agents";
import { describe, expect, test } from "vitest";
import { agentIn, busywork, fail, idleProvider, look, resultsOf, statusesIn } from "../../support/fleet.ts";
import { call, count, delegate, openFleet, together } from "../../support/library.ts";
import { gate } from "../../support/wait.ts";

const kid = { task: "@@kid work" };
const priced = { limits: { price: { input: 10, output: 20 } } };
const tokensOf = ({ inputTokens, outputTokens }: Usage) => inputTokens + outputTokens;
const six = together(...[1, 2, 3, 4, 5, 6].map((n) => delegate(`kid${n}`)));
const twelveSteps = (request: ScriptedRequest) => (request.step < 11 ? busywork(request) : "finished");
const stepsOf = (requests: readonly ScriptedRequest[]) => requests.map(({ step }) => step);
const eachOnce = Array.from({ length: 12 }, (_, step) => step);

describe("the session's budget", () => {
  test("in tokens holds over parallel agents, which end incomplete with what they had", async () => {
    const { session } = await openFleet(
      { main: [six, "ok"], kid: (request) => ({ text: "partial", ...busywork(request) }) },
      { settings: { budget: { tokens: 30_000 } } },
    );
    const { usage, agents, status } = await session.send("go");
    expect(tokensOf(usage)).toBeLessThanOrEqual(30_000);
    expect(tokensOf(usage)).toBeGreaterThan(25_000);
    expect(status).toBe("incomplete");
    expect(agents).toMatchObject(
      Array(6).fill({ status: "incomplete", reason: expect.stringMatching(/budget.*\/budget/), result: "partial" }),
    );
  });

  test("in USD holds over parallel agents, at the model's price", async () => {
    const { session } = await openFleet(
      { main: [six, "ok"], kid: busywork },
      { ...priced, settings: { budget: { usd: 0.3 } } },
    );
    const { usage } = await session.send("go");
    expect(usage.costUsd).toBeCloseTo((usage.inputTokens * 10 + usage.outputTokens * 20) / 1e6, 6);
    expect(usage.costUsd).toBeLessThanOrEqual(0.3);
    expect(usage.costUsd).toBeGreaterThan(0.25);
    expect(statusesIn(session)).toEqual(Array(6).fill("incomplete"));
  });

  test("that is too small for one request lets none be sent, and the message is answered after a top-up", async () => {
    const { session, from } = await openFleet({ main: ["hello"] }, { settings: { budget: { tokens: 10 } } });
    expect((await session.send("anyone there?")).status).toBe("incomplete");
    expect(from("main")).toEqual([]);
    await session.command("/budget off");
    expect((await session.settle()).text).toBe("hello");
    expect(count(from("main")[0]?.news ?? "", "anyone there?")).toBe(1);
  });

  test("makes an agent wait, not end, while only others' reservations are in its way", async () => {
    const work = gate();
    const { session, from } = await openFleet({ kid: ["done"], slow: () => work.before("")().then(fail) });
    const size = tokensOf((await (await session.delegate(kid)).result).usage);
    await session.command(`/budget ${size * 3}`);
    await session.delegate({ task: "@@slow work" });
    await work.reached;
    const { result } = await session.delegate(kid);
    await expect.poll(() => agentIn(session, "a3").reason).toContain("budget");
    expect(from("kid")).toHaveLength(1);
    work.open();
    expect((await result).status).toBe("completed");
  });

  test("lowered in mid-run stops the next request", async () => {
    const step = gate();
    const { session, from } = await openFleet({ kid: [step.before(look)] });
    const { result } = await session.delegate(kid);
    await step.reached;
    await session.command("/budget 100");
    step.open();
    expect([(await result).status, from("kid").length]).toEqual(["incomplete", 1]);
  });

  test("counts failed agents, and what was spent before a reopening", async () => {
    const { session, open, from } = await openFleet({ kid: [look, fail], main: ["ok"] });
    const { usage } = await (await session.delegate(kid)).result;
    await session.command(`/budget ${tokensOf(usage) + 100}`);
    await session.close();
    expect(await (await open({ resume: session.id })).send("go")).toMatchObject({ status: "incomplete", usage });
    expect(from("main")).toEqual([]);
  });
});

describe("a top-up", () => {
  const tight = { budget: { tokens: 12_000 } };

  test.each([
    ["in the background", delegate("kid")],
    ["in the foreground", delegate("kid", { background: false })],
    ["awaited", together(delegate("kid"), call("wait_agents"))],
  ])("has an agent %s go on where it was, and its result reach the parent once", async (_, first) => {
    const { session, from, heard } = await openFleet({ main: [first, "ok"], kid: twelveSteps }, { settings: tight });
    expect((await session.send("go")).agents[0]?.status).toBe("incomplete");
    await session.command("/budget 1m");
    expect(await session.settle()).toMatchObject({ status: "completed", agents: [{ result: "finished" }] });
    expect(stepsOf(from("kid"))).toEqual(eachOnce);
    expect(count(heard("main"), "> finished")).toBe(1);
  });

  test("has a whole tree go on, each child under its own parent", async () => {
    const { session, from, heard } = await openFleet(
      { main: [delegate("lead"), "ok"], lead: [delegate("kid", { background: false }), "led"], kid: twelveSteps },
      { settings: { budget: { tokens: 16_000 }, subagents: { maxDepth: 2 } } },
    );
    await session.send("go");
    expect(statusesIn(session)).toEqual(["incomplete", "incomplete"]);
    await session.command("/budget 1m");
    await session.settle();
    expect(stepsOf(from("kid"))).toEqual(eachOnce);
    expect([count(heard("lead"), "> finished"), resultsOf("a2", heard("main"))]).toEqual([1, 0]);
  });

  test("works through the settings at a reopening, and a reopening without one sends nothing", async () => {
    const { session, open, model, from } = await openFleet(
      { main: [delegate("kid"), "ok"], kid: twelveSteps },
      { settings: tight },
    );
    await session.send("go");
    await session.close();
    const sent = model.requests.length;
    const same = await open({ resume: session.id });
    await same.settle();
    await same.close();
    expect(model.requests).toHaveLength(sent);
    await (await open({ resume: session.id, settings: { budget: { tokens: 1_000_000 } } })).settle();
    expect(stepsOf(from("kid"))).toEqual(eachOnce);
  });

  test("gives no more steps than the run had left", async () => {
    const { session, from } = await openFleet(
      { main: [delegate("kid", { max_steps: 10 }), "ok"], kid: busywork },
      { settings: tight },
    );
    await session.send("go");
    await session.command("/budget 1m");
    expect((await session.settle()).agents[0]?.reason).toContain("step");
    expect(from("kid")).toHaveLength(11);
  });

  test.each(["/agents stop a1", "/stop", "/reset confirm"])("does not revive an agent after %s", async (command) => {
    const { session, from } = await openFleet(
      { main: ({ news }) => (news.includes("set sail") ? delegate("kid") : "ok"), kid: twelveSteps },
      { settings: tight },
    );
    await session.send("set sail");
    const sent = from("kid").length;
    await session.command(command);
    await session.send("something else");
    await session.command("/budget 1m");
    await session.settle();
    expect(from("kid")).toHaveLength(sent);
  });

  test("leaves the session usable when the agent can no longer be started", async () => {
    const { session, open } = await openFleet({ main: [delegate("kid"), "ok"], kid: twelveSteps }, { settings: tight });
    await session.send("go");
    await session.close();
    const reopened = await open({ resume: session.id, settings: { subagents: { enabled: false } } });
    expect(await reopened.send("go on alone")).toMatchObject({ status: "completed", text: "ok" });
  });
});

describe("max_tokens", () => {
  test("ends one agent within its budget, and leaves its sibling and parent alone", async () => {
    const { session, heard } = await openFleet({
      main: [together(delegate("kid1", { max_tokens: 5000 }), delegate("kid2")), "ok"],
      kid: twelveSteps,
    });
    expect((await session.send("go")).status).toBe("completed");
    expect(statusesIn(session)).toEqual(["incomplete", "completed"]);
    expect(tokensOf(agentIn(session, "a1").usage)).toBeLessThanOrEqual(5000);
    expect(heard("main")).toMatch(/incomplete\nReason: .*max_tokens/);
  });

  test("covers the whole subtree, whatever the children are given", async () => {
    const greedy = together(...[1, 2, 3].map((n) => delegate(`kid${n}`, { max_tokens: 1_000_000 })));
    const { session } = await openFleet(
      { lead: [greedy, "led"], kid: busywork },
      { settings: { subagents: { maxDepth: 2 } } },
    );
    await session.delegate({ task: "@@lead work", maxTokens: 20_000 });
    expect(tokensOf((await session.settle()).usage)).toBeLessThanOrEqual(20_000);
    expect(statusesIn(session)).toEqual(Array(4).fill("incomplete"));
  });

  test("is topped up by a resume, and not by the session's budget", async () => {
    const { session, from } = await openFleet({ kid: twelveSteps }, { settings: { budget: { tokens: 500_000 } } });
    await (await session.delegate({ ...kid, maxTokens: 5000 })).result;
    await session.command("/budget 1m");
    expect((await session.settle()).agents[0]?.status).toBe("incomplete");
    const { result } = await session.delegate({ task: "go on", resume: "a1", maxTokens: 100_000 });
    expect((await result).result).toBe("finished");
    expect(stepsOf(from("kid"))).toEqual(eachOnce);
  });
});

describe("a USD budget on a model with no known price", () => {
  test("is refused at the opening and by /budget", async () => {
    await expect(openFleet({}, { settings: { budget: { usd: 1 } } })).rejects.toThrow(/price is not known/);
    const { session } = await openFleet({ main: ["ok"] });
    await expect(session.command("/budget $5")).rejects.toThrow(/price is not known/);
    expect(await session.send("go")).toMatchObject({ status: "completed", usage: { costUsd: null } });
  });

  test("is refused for a delegation and by /model", async () => {
    const free = await idleProvider();
    const { session, heard } = await openFleet(
      { main: [delegate("kid", { model: "free/x" }), "ok"] },
      { ...priced, settings: { budget: { usd: 1 }, providers: { free } } },
    );
    await expect(session.command("/model free/x")).rejects.toThrow(/price is not known/);
    expect((await session.send("go")).agents).toEqual([]);
    expect(heard("main")).toMatch(/free\/x, whose price is not known/);
  });
});
