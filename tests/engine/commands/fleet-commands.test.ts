import type { ScriptedReply, ScriptedRequest } from "flotilla-agents";
import { describe, expect, test } from "vitest";
import { agentIn, begin, look, reach, resultsOf, statusesIn, write } from "../../support/fleet.ts";
import { stored } from "../../support/journal.ts";
import { call, count, delegate, openFleet, together } from "../../support/library.ts";
import { gate, MINUTE, never, skippableClock } from "../../support/wait.ts";

/** The main agent waits for a1, which waits for a3; a2 is queued behind a1's claim, and a shell job runs. */
async function openAtWork() {
  const work = gate();
  const first = together(
    delegate("lead", { paths: ["src"] }),
    delegate("kid1", { paths: ["src"] }),
    call("wait_agents"),
  );
  const fleet = await openFleet(
    {
      main: ({ news }) => (news.includes("set sail") ? first : "ok"),
      lead: [delegate("kid2", { background: false }), "led"],
      kid: [work.before("done")],
    },
    { settings: { subagents: { maxDepth: 2 } } },
  );
  begin(fleet.session, "set sail");
  await work.reached;
  await reach(fleet.session, "waiting", "queued", "running");
  await fleet.session.command("/bg sleep 600");
  return { ...fleet, work };
}

describe("/halt and /stop", () => {
  test.each(["/halt", "/stop"])(
    "%s stops everyone, and nothing wakes the main agent until the user writes",
    async (command) => {
      const { session, open, model, work } = await openAtWork();
      const sent = model.requests.length;
      await session.command(command);
      work.open();
      expect((await session.settle()).status).toBe("stopped");
      expect(statusesIn(session)).toEqual(["stopped", "stopped", "stopped"]);
      await session.close();
      const reopened = await open({ resume: session.id });
      await reopened.settle();
      expect(model.requests).toHaveLength(sent);

      await reopened.send("what happened?");
      const [request, ...more] = model.requests.slice(sent);
      expect([request?.step, more]).toEqual([1, []]);
      expect(["a1", "a2"].map((ref) => resultsOf(ref, request?.news ?? ""))).toEqual([1, 1]);
    },
  );

  test("/halt leaves the shell jobs and the board, and /stop ends and clears them", async () => {
    const { session, home } = await openAtWork();
    await session.command("/halt");
    expect(await session.command("/bg list")).toMatch(/j1 .*running/);
    await session.command("/stop");
    expect(await session.command("/bg list")).toContain("empty");
    expect(stored(home, "job_ended")).toHaveLength(1);
  });

  test("/agents resume all after /halt finishes the tree, each child under its own parent", async () => {
    const { session, heard, work } = await openAtWork();
    await session.command("/halt");
    await session.command("/agents resume all");
    work.open();
    await session.settle();
    expect(statusesIn(session)).toEqual(["completed", "completed", "completed"]);
    expect([count(heard("main"), "> led"), count(heard("main"), "> done"), count(heard("lead"), "> done")]).toEqual([
      1, 1, 1,
    ]);
  });

  test("/halt as the first command at a reopening comes before the interrupted work", async () => {
    const { session, open, model } = await openAtWork();
    await session.close();
    const sent = model.requests.length;
    const reopened = await open({ resume: session.id });
    await reopened.command("/halt");
    await reopened.settle();
    expect(model.requests).toHaveLength(sent);
  });

  test.each(["/agents resume all", "/bg: @@kid3 work"])(
    "%s after /halt costs the main agent no request while the agents work",
    async (command) => {
      const skip = skippableClock();
      const { session, from } = await openAtWork();
      await session.command("/halt");
      await session.command(command);
      await skip(MINUTE);
      expect(from("main")).toHaveLength(1);
    },
  );

  test("/halt ends a /compact that is under way", async () => {
    const summary = gate();
    let reply = async (): Promise<ScriptedReply> => "a long story ".repeat(500);
    const { session, events } = await openFleet({ main: () => reply() });
    await session.send("tell me");
    reply = summary.before("the gist");
    const compacting = session.command("/compact").catch(() => {});
    await summary.reached;
    await session.command("/halt");
    summary.open();
    await compacting;
    expect(events.map(({ type }) => type)).not.toContain("compacted");
  });

  test("a reply that was on its way at the /halt does nothing", async () => {
    const reply = gate();
    const { session, read } = await openFleet({ main: [reply.before(together(write("a.txt"), delegate("kid")))] });
    begin(session);
    await reply.reached;
    await session.command("/halt");
    reply.open();
    expect([(await session.settle()).agents, read("a.txt")]).toEqual([[], undefined]);
  });
});

describe("/reset", () => {
  test("does nothing until it is confirmed, then stops everything and clears the conversation", async () => {
    const { session, from } = await openAtWork();
    await session.command("/reset");
    expect(statusesIn(session)).toEqual(["waiting", "queued", "running"]);
    await session.command("/reset confirm");
    expect(await session.command("/bg list")).toContain("empty");
    await session.send("a fresh start");
    expect(statusesIn(session)).toEqual(["stopped", "stopped", "stopped"]);
    expect(from("main").at(-1)).toMatchObject({ step: 0, news: expect.not.stringMatching(/set sail|a1|j1/) });
  });

  test("does not lose a message that is sent while it ends the shell jobs", async () => {
    const { session, from } = await openAtWork();
    await Promise.all([session.command("/reset confirm"), session.send("a fresh start")]);
    expect((await session.settle()).text).toBe("ok");
    expect(from("main").at(-1)).toMatchObject({ step: 0, news: expect.stringContaining("a fresh start") });
  });
});

describe("/bg current", () => {
  type Steps = (ReturnType<typeof call> | string | (() => ReturnType<typeof never>))[];

  /** The turn and the chat begin with the same message, so they are told apart by the note that only the chat gets. */
  async function openTurn(steps: Steps, scripts = {}, options = {}) {
    const [turn, chat]: [ScriptedRequest[], ScriptedRequest[]] = [[], []];
    const main = (request: ScriptedRequest) => {
      if (/moved your work|chat:|> the turn's report/.test(request.news)) return `chat reply ${chat.push(request)}`;
      const step = steps[turn.push(request) - 1] ?? "the turn's report";
      return typeof step === "function" ? step() : step;
    };
    const fleet = await openFleet({ main, ...scripts }, options);
    begin(fleet.session, "the long job");
    const newsOf = (requests: ScriptedRequest[]) => requests.map(({ news }) => news).join("\n");
    return { ...fleet, turn, chat, newsOf };
  }

  test("a turn that went on without a new message leaves its calls to the sub-agent alone", async () => {
    const work = gate();
    const steps = [call("delegate_task", { task: "@@w", background: false })];
    const options = { settings: { budget: { tokens: 10 } } };
    const { session } = await openTurn(steps, { w: [work.before("done")] }, options);
    await session.settle();
    await session.command("/budget off");
    await work.reached;
    await session.command("/bg current");
    work.open();
    expect((await session.settle()).agents).toHaveLength(2);
  });

  test("moves the turn, which repeats nothing, and frees the chat with a copy and a note", async () => {
    const step = gate();
    const { session, turn, chat, newsOf, read } = await openTurn([look, step.before(write("a.txt"))]);
    await step.reached;
    await session.command("/bg current");
    begin(session, "chat: meanwhile");
    await expect.poll(() => session.report().text).toBe("chat reply 1");
    expect(chat[0]).toMatchObject({ step: 0, news: expect.stringMatching(/the long job.*a1.*meanwhile/s) });
    step.open();
    await session.settle();
    expect(turn.map(({ step }) => step)).toEqual([0, 1, 2]);
    expect(turn[2]?.tools).toEqual(turn[0]?.tools);
    expect(agentIn(session, "a1")).toMatchObject({
      status: "completed",
      description: "the long job",
      files: ["a.txt"],
    });
    expect([resultsOf("a1", newsOf(chat)), read("a.txt")]).toEqual([1, "text"]);
    expect(newsOf(turn)).not.toContain("meanwhile");
  });

  test.each([
    ["in the foreground", delegate("kid", { background: false })],
    ["with wait_agents", together(delegate("kid"), call("wait_agents"))],
  ])("keeps a child that is awaited %s, with its finding and its result", async (_, first) => {
    const work = gate();
    const { session, turn, chat, newsOf } = await openTurn(
      [first],
      { kid: [work.before(call("send_message", { to: "parent", text: "reef ahead" })), "the child's report"] },
      { settings: { subagents: { maxConcurrent: 1 } } },
    );
    await work.reached;
    await session.command("/bg current");
    work.open();
    await session.settle();
    expect(statusesIn(session)).toEqual(["completed", "completed"]);
    expect([count(newsOf(turn), "reef ahead"), resultsOf("a1", newsOf(turn))]).toEqual([1, 1]);
    expect([resultsOf("a1", newsOf(chat)), resultsOf("a2", newsOf(chat))]).toEqual([0, 1]);
  });

  test("makes a turn that answers early wait for its children", async () => {
    const [work, answer] = [gate(), gate()];
    const { session, turn, newsOf } = await openTurn([delegate("kid"), answer.before("started")], {
      kid: [work.before("done")],
    });
    await answer.reached;
    await session.command("/bg current");
    answer.open();
    await reach(session, "running", "waiting");
    work.open();
    await session.settle();
    expect([agentIn(session, "a2").result, resultsOf("a1", newsOf(turn))]).toEqual(["the turn's report", 1]);
  });

  test("neither loses nor doubles a message that the turn has not read yet", async () => {
    const step = gate();
    const { session, turn, chat, newsOf } = await openTurn([step.before(look)]);
    await step.reached;
    begin(session, "something else");
    await session.command("/bg current");
    step.open();
    await session.settle();
    expect(count(newsOf([...turn, ...chat]), "something else")).toBe(1);
    expect(agentIn(session, "a1").result).toBe("the turn's report");
  });

  test("does not take along an agent that a program started", async () => {
    const { session, turn } = await openTurn([never], { kid: [never] });
    await expect.poll(() => turn).toHaveLength(1);
    await session.delegate({ task: "@@kid work" });
    await session.command("/bg current");
    await session.command("/agents stop a2");
    expect(statusesIn(session)).toEqual(["running", "stopped"]);
  });

  test("gives an agent that can be steered, and that goes on after a reopening", async () => {
    const { session, open, turn, chat, newsOf } = await openTurn([look, never]);
    await expect.poll(() => turn).toHaveLength(2);
    await session.command("/bg current");
    await session.steer("a1", "go north");
    await session.close();
    expect((await (await open({ resume: session.id })).settle()).agents[0]?.status).toBe("completed");
    expect(turn[2]).toMatchObject({ step: 1, news: expect.stringContaining("go north") });
    expect(resultsOf("a1", newsOf(chat))).toBe(1);
  });

  test("is refused when the main agent is idle", async () => {
    const { session } = await openFleet({});
    await expect(session.command("/bg current")).rejects.toThrow(/not at work/);
  });
});
