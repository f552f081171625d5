import { describe, expect, test } from "vitest";
import { agentIn, begin, fail, look, peakOf, reach, statusesIn } from "../../support/fleet.ts";
import { call, delegate, type FleetOptions, openFleet, together } from "../../support/library.ts";
import { gate, never } from "../../support/wait.ts";

type Subagents = NonNullable<FleetOptions["settings"]>["subagents"];

const limited = (subagents: Subagents) => ({ settings: { subagents } });
const foreground = { background: false };
const many = (length: number, input: object = {}) =>
  together(...Array.from({ length }, (_, n) => delegate(`kid${n + 1}`, input)));

/** How many of twelve agents that never end get to run. */
async function runningOfTwelve(
  options: FleetOptions,
  { commands = [] as string[], agentSets = 0, unset = false } = {},
) {
  const first = agentSets ? call("set_concurrency", { max: agentSets }) : look;
  const fleet = await openFleet({ main: [first, many(12), "ok"], kid: [never] }, options);
  const session = unset ? await fleet.open({ settings: {} }) : fleet.session;
  for (const command of commands) await session.command(command);
  begin(session);
  await expect.poll(() => session.report().text).toBe("ok");
  return statusesIn(session).filter((status) => status === "running").length;
}

describe("slots", () => {
  test("no more than the limit run at once, and the rest start in order", async () => {
    const { session, from, home } = await openFleet(
      { main: [many(6), "ok"], kid: [look, "done"] },
      limited({ maxConcurrent: 2 }),
    );
    await session.send("go");
    const firsts = from("kid").filter(({ step }) => step === 0);
    expect(firsts.map(({ task }) => /kid(\d)/.exec(task)?.[1]).join("")).toBe("123456");
    expect([peakOf(home), statusesIn(session)]).toEqual([2, Array(6).fill("completed")]);
  });

  test("the main agent needs none, and is told who is queued", async () => {
    const { session, heard } = await openFleet({ main: [many(2), "ok"], kid: [never] }, limited({ maxConcurrent: 1 }));
    begin(session);
    await expect.poll(() => session.report().text).toBe("ok");
    expect(heard("main")).toMatch(/a2 .* is queued/);
  });

  test.each([
    ["in the foreground", many(2, foreground)],
    ["with wait_agents", together(many(2), call("wait_agents"))],
    ["by answering early", many(2)],
    ["between other calls", together(delegate("kid1", foreground), look, delegate("kid2"), call("wait_agents"))],
  ])("parents that wait for children %s give up theirs, so one is enough for a tree", async (_, step) => {
    const { session, home } = await openFleet(
      { main: [together(delegate("lead1"), delegate("lead2")), "ok"], lead: [step, "led"], kid: [look, "done"] },
      limited({ maxConcurrent: 1, maxDepth: 2 }),
    );
    await session.send("go");
    expect([peakOf(home), statusesIn(session)]).toEqual([1, Array(6).fill("completed")]);
  });

  test("a higher maximum starts queued agents at once, and a lower one lets those at work finish", async () => {
    const work = gate();
    const { session } = await openFleet(
      { main: [many(4), "ok"], kid: [never], kid1: [work.before("done")] },
      limited({ maxConcurrent: 1 }),
    );
    begin(session);
    await reach(session, "running", "queued", "queued", "queued");
    await session.command("/agents set max 3");
    await reach(session, "running", "running", "running", "queued");
    await session.command("/agents set max 2");
    work.open();
    await reach(session, "completed", "running", "running", "queued");
  });
});

describe("how many run at once", () => {
  const auto = limited({ maxConcurrent: "auto", maxBackground: 12 });
  const three = limited({ maxConcurrent: 3 });

  test.each([
    ["the mode standard gives 2", auto, { commands: ["/mode standard"] }, 2],
    ["the mode fast gives 5", auto, { commands: ["/mode fast"] }, 5],
    ["the mode max gives 4", auto, { commands: ["/mode max"] }, 4],
    ["the settings beat the mode", three, { commands: ["/mode fast"] }, 3],
    [
      "the environment counts as the user",
      { env: { SUBAGENTS_MAX_CONCURRENT: "6" } },
      { unset: true, agentSets: 7 },
      6,
    ],
    ["/agents set max beats the settings", three, { commands: ["/agents set max 5"] }, 5],
    ["set_concurrency beats the mode", auto, { commands: ["/mode standard"], agentSets: 6 }, 6],
    ["set_concurrency may go below the user's number", three, { agentSets: 1 }, 1],
    ["set_concurrency never goes above the user's number", three, { agentSets: 9 }, 3],
    ["set_concurrency never goes above 10", auto, { agentSets: 50 }, 10],
    ["maxBackground holds below the maximum", limited({ maxConcurrent: 6, maxBackground: 2 }), {}, 2],
    ["maxBackground, left unset, rises to the user's maximum", limited({ maxConcurrent: 11 }), {}, 11],
    ["maxBackground does not rise for the agent", limited({ maxConcurrent: "auto" }), { agentSets: 10 }, 8],
  ])("%s", async (_, options, steps, expected) => {
    expect(await runningOfTwelve(options, steps)).toBe(expected);
  });

  test("a foreground agent is not held back by maxBackground", async () => {
    const { session } = await openFleet(
      { main: [many(2), delegate("front", foreground), "ok"], kid: [never], front: ["done"] },
      limited({ maxBackground: 1 }),
    );
    begin(session);
    await reach(session, "running", "queued", "completed");
  });
});

describe("maxPerTurn", () => {
  test("counts runs over the whole tree, and the refusal says why", async () => {
    const { session, heard } = await openFleet(
      { main: [delegate("lead", foreground), delegate("kid"), "ok"], lead: [many(4), "led"], kid: ["done"] },
      limited({ maxPerTurn: 3, maxDepth: 2 }),
    );
    expect((await session.send("go")).agents).toHaveLength(3);
    expect(heard("lead").match(/maxPerTurn/g)).toHaveLength(2);
    expect(heard("main")).toContain("maxPerTurn");
  });

  test("holds across wake-ups and a reopening, and starts afresh at the user's next message", async () => {
    const { session, open } = await openFleet(
      {
        main: ({ news }) => (/Result of|set sail/.test(news) && !/maxPerTurn/.test(news) ? delegate("kid") : "ok"),
        kid: ["done"],
      },
      limited({ maxPerTurn: 2 }),
    );
    expect((await session.send("set sail")).agents).toHaveLength(2);
    await session.close();
    const reopened = await open({ resume: session.id });
    expect((await reopened.settle()).agents).toHaveLength(2);
    expect((await reopened.send("set sail")).agents).toHaveLength(4);
  });

  test("counts a resume as a run", async () => {
    const again = call("delegate_task", { task: "again", resume: "a1", ...foreground });
    const { session, from, heard } = await openFleet(
      { main: [delegate("kid", foreground), again, again, "ok"], kid: ["done"] },
      limited({ maxPerTurn: 2 }),
    );
    await session.send("go");
    expect(from("kid")).toHaveLength(2);
    expect(heard("main")).toContain("maxPerTurn");
  });
});

describe("maxFailures", () => {
  const [bad, good] = [delegate("bad", foreground), delegate("good", foreground)];
  const otherKind = delegate("good", { ...foreground, agent: "explore" });

  test("refuses a kind that failed in a row until the user's next message, and no other kind", async () => {
    const { session, from } = await openFleet(
      { main: [bad, bad, good, otherKind, "ok", good, "ok"], bad: fail, good: ["done"] },
      limited({ maxFailures: 2 }),
    );
    await session.send("go");
    expect(from("main")[3]?.news).toMatch(/general-purpose .*2 times in a row/);
    expect(statusesIn(session)).toEqual(["failed", "failed", "completed"]);
    await session.send("try again");
    expect(agentIn(session, "a4")).toMatchObject({ agent: "general-purpose", status: "completed" });
  });

  test("starts counting again after a success", async () => {
    const { session } = await openFleet(
      { main: [bad, good, bad, good, "ok"], bad: fail, good: ["done"] },
      limited({ maxFailures: 2 }),
    );
    await session.send("go");
    expect(statusesIn(session)).toEqual(["failed", "completed", "failed", "completed"]);
  });
});

describe("manual mode", () => {
  test("each delegation is shown to the user, and only those approved start", async () => {
    const asked: string[] = [];
    const { session, heard, from } = await openFleet(
      { main: [many(3), "ok"], kid: ["done"] },
      {
        ...limited({ mode: "manual" }),
        onQuestion({ detail = "" }) {
          asked.push(detail);
          return detail.includes("kid2") ? "no, too dear" : "once";
        },
      },
    );
    expect((await session.send("go")).agents).toHaveLength(2);
    expect(asked).toEqual([1, 2, 3].map((n) => `@@kid${n} do your part`));
    expect(from("kid2")).toEqual([]);
    expect(heard("main")).toContain("too dear");
  });

  test("headless, a delegation is denied with the reason, even when all else is permitted", async () => {
    const { session, heard } = await openFleet(
      { main: [delegate("kid"), "ok"] },
      { settings: { subagents: { mode: "manual" }, permissions: { mode: "all" } } },
    );
    expect((await session.send("go")).agents).toEqual([]);
    expect(heard("main")).toMatch(/Denied.*manual/);
  });

  test("an approved foreground delegation is not asked again after a reopening", async () => {
    const work = gate();
    let asked = 0;
    const { session, open } = await openFleet(
      { main: [delegate("kid", foreground), "ok"], kid: [work.before("done")] },
      { ...limited({ mode: "manual" }), onQuestion: () => (++asked === 1 ? "once" : "no") },
    );
    begin(session);
    await work.reached;
    await session.close();
    work.open();
    const { agents } = await (await open({ resume: session.id })).settle();
    expect([asked, agents.length, agents[0]?.status]).toEqual([1, 1, "completed"]);
  });
});

test("with sub-agents switched off there are no delegation tools, and the user's own delegations are refused", async () => {
  const { session, from } = await openFleet({ main: [delegate("kid"), "alone"] }, limited({ enabled: false }));
  expect(await session.send("go")).toMatchObject({ text: "alone", agents: [] });
  expect(from("main")[0]?.tools.join()).not.toMatch(/delegate_task|_agent|set_concurrency/);
  for (const command of ["/bg: work", "/code agent work"])
    await expect(session.command(command)).rejects.toThrow(/switched off/);
  await expect(session.delegate({ task: "work" })).rejects.toThrow(/switched off/);
});
