import type { Question } from "flotilla-agents";
import { describe, expect, test } from "vitest";
import { agentIn, begin, look, reach, resultsOf, statusesIn } from "../../support/fleet.ts";
import { stored } from "../../support/journal.ts";
import { call, count, delegate, openFleet, together } from "../../support/library.ts";
import { gate, MINUTE, skippableClock } from "../../support/wait.ts";

const ask = call("ask_user", { question: "Which port?", options: ["Oslo", "Lima"] });
const asker = [ask, ({ news }: { news: string }) => news];
const kid = { task: "@@kid work" };

function person() {
  const asked: Question[] = [];
  const answers: ((text: string) => void)[] = [];
  const onQuestion = (question: Question) => {
    asked.push(question);
    return new Promise<string>((resolve) => answers.push(resolve));
  };
  return { asked, onQuestion, answer: (text: string) => answers.at(-1)?.(text) };
}

describe("with a person there", () => {
  test("the question names its agent, which gives up its slot, and free text is accepted", async () => {
    const { asked, onQuestion, answer } = person();
    const { session } = await openFleet(
      { kid: asker, other: ["done"] },
      { onQuestion, settings: { subagents: { maxConcurrent: 1 } } },
    );
    const { id, result } = await session.delegate(kid);
    await session.delegate({ task: "@@other work" });
    await reach(session, "waiting", "completed");
    expect(agentIn(session, "a1").reason).toContain("the user's answer");
    expect(asked).toMatchObject([{ agent: id, text: "Which port?", options: ["Oslo", "Lima"] }]);
    answer("neither: Cork");
    expect((await result).result).toContain("neither: Cork");
  });

  test("the asker is told to decide for itself once personTimeout is up", async () => {
    const skip = skippableClock();
    const { session } = await openFleet({ kid: asker }, { onQuestion: person().onQuestion });
    const { result } = await session.delegate(kid);
    await reach(session, "waiting");
    await skip(9 * MINUTE);
    expect(statusesIn(session)).toEqual(["waiting"]);
    await skip(MINUTE);
    expect(await result).toMatchObject({ status: "completed", result: expect.stringContaining("Decide for yourself") });
  });

  test("an answer given while the asker is paused is kept for it", async () => {
    const { asked, onQuestion, answer } = person();
    const { session, home } = await openFleet({ kid: asker }, { onQuestion });
    const { result } = await session.delegate(kid);
    await reach(session, "waiting");
    await session.command("/agents pause a1");
    answer("Lima");
    await expect.poll(() => stored(home, "question_closed")).toHaveLength(1);
    expect(statusesIn(session)).toEqual(["paused"]);
    await session.command("/agents resume a1");
    expect([(await result).result, asked.length]).toEqual([expect.stringContaining("Lima"), 1]);
  });

  test("stopping the asker withdraws its question", async () => {
    const { asked, onQuestion } = person();
    const { session, home } = await openFleet({ kid: asker }, { onQuestion });
    await session.delegate(kid);
    await reach(session, "waiting");
    await session.command("/agents stop a1");
    expect(stored(home, "question_closed")).toMatchObject([{ question: asked[0]?.id }]);
  });

  test.each([
    ["is put to the next person", () => "Lima", "Lima"],
    ["is left to the asker if the person is gone", undefined, "Decide for yourself"],
  ])("a question left open at the closing %s", async (_, onQuestion, outcome) => {
    const { session, open, from } = await openFleet({ kid: asker }, { onQuestion: person().onQuestion });
    await session.delegate(kid);
    await reach(session, "waiting");
    await session.close();
    const { agents } = await (await open({ resume: session.id, onQuestion })).settle();
    expect(agents[0]?.result).toContain(outcome);
    expect(from("kid")).toHaveLength(2);
  });
});

describe("headless", () => {
  const answering = ({ news }: { news: string }) => {
    const to = /send_message to ([\da-f-]{36})/.exec(news)?.[1];
    return to ? call("send_message", { to, text: "Lima" }) : "ok";
  };

  test.each([
    ["is idle", delegate("kid")],
    ["waits for the asker in the foreground", delegate("kid", { background: false })],
    ["waits with wait_agents", together(delegate("kid"), call("wait_agents"))],
    ["waits for the asker's parent", delegate("lead", { background: false })],
  ])("a main agent that %s gets the question with the full UUID, and answers it", async (_, first) => {
    const { session, heard } = await openFleet(
      { main: [first, answering], lead: [delegate("kid", { background: false }), "led"], kid: asker },
      { settings: { subagents: { maxDepth: 2 } } },
    );
    const { agents } = await session.send("go");
    expect(agents.at(-1)?.result).toBe("Answer: Lima");
    expect(heard("main")).toMatch(/Which port\?\n.*Oslo.*Lima/);
    expect([count(heard("main"), "Which port?"), resultsOf("a1", heard("main"))]).toEqual([1, 1]);
  });

  test("the asker is told to decide for itself once agentTimeout is up", async () => {
    const skip = skippableClock();
    const { session, heard } = await openFleet({ main: [delegate("kid"), "no idea"], kid: asker });
    begin(session);
    await expect.poll(() => heard("main")).toContain("Which port?");
    await skip(4 * MINUTE);
    expect(statusesIn(session)).toEqual(["waiting"]);
    await skip(MINUTE);
    expect((await session.settle()).agents[0]?.result).toContain("Decide for yourself");
  });

  test("a steer that was written before the question was read is not taken for its answer", async () => {
    const [thinking, work] = [gate(), gate()];
    const { session, heard } = await openFleet({
      main: [
        delegate("kid"),
        thinking.before(call("send_message", { to: "a1", text: "also check the sails" })),
        answering,
      ],
      kid: [work.before(ask), look, "done"],
    });
    begin(session);
    await thinking.reached;
    work.open();
    await reach(session, "waiting");
    thinking.open();
    await session.settle();
    expect(heard("kid")).toContain("Answer: Lima");
    expect(count(heard("kid"), "also check the sails")).toBe(1);
  });

  test("with nobody to ask, the main agent and a program's agent are told at once to decide", async () => {
    const { session } = await openFleet({ main: asker, kid: asker });
    expect((await (await session.delegate(kid)).result).result).toContain("Decide for yourself");
    expect((await session.send("go")).text).toContain("Decide for yourself");
  });
});
