// A context is compacted before it overflows, and what matters survives word for word.

import { describe, expect, test } from "vitest";
import { stored } from "../../support/journal.ts";
import { count } from "../../support/library.ts";
import type { ModelRequest, Reply } from "../../support/servers/index.ts";
import { eventually, held } from "../../support/wait.ts";
import { billed, calling, delegating, inTurn, names, openWired, reading } from "../../support/wired.ts";

const pages = names("page", 12);
const files = Object.fromEntries(pages.map((page) => [page, `some words of ${page}\n`.repeat(300)]));
const readingOf = (page: number) => calling(reading(`page${page}`));
const readings = pages.map((page) => calling(reading(page)));

const isSummary = ({ tools }: ModelRequest) => tools.length === 0;
const largest = (requests: ModelRequest[]) => Math.max(...requests.map(({ usage }) => usage.input));

/** Its summaries keep nothing, so whatever survives was kept by the runtime. */
function forgetful(...replies: Parameters<typeof inTurn>) {
  const work = inTurn(...replies);
  return (request: ModelRequest) => (isSummary(request) ? { text: "Work goes on." } : work(request));
}

describe("in the middle of a run", () => {
  test("the task, its context and every steer survive one compaction after another", async () => {
    const task = `@@helper Keep "this"\n  exactly <as> it is. ${"Mind every detail. ".repeat(100)}The end.`;
    const [early, late] = [held(readingOf(1)), held(readingOf(7))];
    const { session, server, eventsOf } = await openWired({
      files,
      provider: { contextWindow: 8000 },
      scripts: { helper: forgetful(early, ...readings.slice(1, 6), late, ...readings.slice(7), { text: "done" }) },
    });
    const { ref, result } = await session.delegate({ task, context: "Port 8443, never 443." });
    for (const [step, steer] of [
      [early, "Use tabs."],
      [late, "Leave vendor/ alone."],
    ] as const) {
      await step.reached;
      await session.steer(ref, steer);
      step.release();
    }

    expect(await result).toMatchObject({ status: "completed", steps: 13 });
    expect(eventsOf("compacted").length).toBeGreaterThan(1);
    const steps = server.requests.filter((request) => !isSummary(request));
    const times = (text: string) => steps.map(({ told }) => count(told, text)).join("");
    expect([task, "Port 8443, never 443.", "Use tabs.", "Leave vendor/ alone."].map(times)).toEqual([
      "1111111111111",
      "1111111111111",
      "0111111111111",
      "0000000111111",
    ]);
  });

  test("the agent still sees the result of the step that filled its context, and where it works", async () => {
    const { server, finish, cwd } = await openWired({
      files,
      provider: { contextWindow: 8000 },
      scripts: { helper: forgetful(...readings, { text: "done" }) },
    });
    await finish("helper");

    const steps = server.requests.filter((request) => !isSummary(request)).slice(1);
    expect(steps.map(({ latest }) => latest)).toEqual(
      pages.map((page) => expect.stringContaining(`words of ${page}\n`)),
    );
    expect(steps.at(-1)?.told).toContain(cwd);
  });

  test("the main agent keeps the user's words and its list of live sub-agents, whose results still arrive", async () => {
    const report = held({ text: "the slow report" });
    const { session, server, eventsOf } = await openWired({
      files,
      provider: { contextWindow: 10_000 },
      scripts: {
        main: forgetful(calling(delegating("slow", { name: "scout" })), ...readings, { text: "Read." }),
        slow: report,
      },
    });
    const answer = session.send("@@main Never touch the database.");
    await eventually(() => eventsOf("run_ended").length > 0);
    const beforeResult = server.from("main").at(-1)?.told;
    report.release();
    const { agents } = await answer;

    expect(eventsOf("compacted").length).toBeGreaterThan(1);
    for (const text of ["@@main Never touch the database.", "a1", "scout", "job slow", agents[0]?.id]) {
      expect(beforeResult).toContain(text);
    }
    expect(count(server.from("main").at(-1)?.told ?? "", "the slow report")).toBe(1);
  });

  test("a resumed agent keeps its new task, and the one before", async () => {
    const { session, server, finish } = await openWired({
      files,
      provider: { contextWindow: 8000 },
      scripts: { helper: forgetful({ text: "first" }, ...readings, { text: "second" }) },
    });
    await finish("helper");
    const { result } = await session.delegate({ resume: "a1", task: "Now read all the pages" });

    expect(await result).toMatchObject({ status: "completed", result: "second" });
    expect(server.requests.at(-1)?.told).toMatch(/compacted.*do your part.*Now read all the pages/s);
  });

  test("a summary that cannot be had fails the run with the cause, and a resume has lost nothing", async () => {
    const work = inTurn(...readings, { text: "done" });
    const summarize = inTurn({ fault: "no-credit" }, { text: "Work goes on." });
    const { session, server, finish } = await openWired({
      files,
      provider: { contextWindow: 8000 },
      scripts: { helper: (request) => (isSummary(request) ? summarize(request) : work(request)) },
    });

    expect(await finish("helper")).toMatchObject({ status: "failed", reason: expect.stringMatching(/credit/) });
    const { result } = await session.delegate({ resume: "a1", task: "Go on" });
    expect(await result).toMatchObject({ status: "completed", result: "done" });
    expect(server.requests.filter(isSummary)[1]?.told).toContain("words of page1\n");
  });

  test("the last report at the step limit is still asked for when a compaction comes with it", async () => {
    const work = inTurn(readingOf(1), { fault: "overflow" }, { text: "so far" });
    const { server, finish } = await openWired({
      wire: "openai",
      files,
      scripts: { helper: (request) => (isSummary(request) ? { text: "Work goes on." } : work(request)) },
    });

    expect(await finish("helper", { maxSteps: 1 })).toMatchObject({ status: "incomplete", result: "so far" });
    expect(server.requests.at(-1)?.told).toMatch(/compacted.*Report what you have/s);
  });
});

describe("small windows", () => {
  test.each([4096, 8192, 16_384])("no request outgrows %i tokens, even with a model that rambles", async (window) => {
    const work = inTurn(...readings, calling(...pages.map(reading)), { text: "done" });
    const { server, finish } = await openWired({
      files,
      provider: { contextWindow: window },
      scripts: { helper: (request) => (isSummary(request) ? { text: "rambling".repeat(9000) } : work(request)) },
    });

    expect(await finish("helper")).toMatchObject({ status: "completed", result: "done" });
    expect(largest(server.requests)).toBeLessThan(window);
    expect(server.requests.filter(isSummary).length).toBeLessThanOrEqual(7);
  });

  test("text that takes a token a character does not outgrow the window either", async () => {
    const { server, finish } = await openWired({
      files: Object.fromEntries(pages.map((page) => [page, `${"艦隊は港を出た。".repeat(10)}\n`.repeat(200)])),
      provider: { contextWindow: 8000 },
      scripts: { helper: forgetful(...readings, { text: "done" }) },
    });

    expect(await finish("helper")).toMatchObject({ status: "completed" });
    expect(Math.max(...server.requests.map(({ told }) => told.match(/[^\0-\x7f]/g)?.length ?? 0))).toBeLessThan(6500);
  });

  test("a window that is smaller than assumed is learned from the server's refusal", async () => {
    const work = forgetful(...readings, { text: "done" });
    const { server, finish } = await openWired({
      files,
      scripts: { helper: (request) => (request.usage.input > 9000 ? { fault: "overflow" } : work(request)) },
    });

    expect(await finish("helper")).toMatchObject({ status: "completed", result: "done" });
    expect(server.requests.filter(({ usage }) => usage.input === 0).length).toBeLessThanOrEqual(2);
  });

  test("a read that compaction has cut does not count as seen, so the file cannot be replaced", async () => {
    const content = "a line that matters\n".repeat(1200);
    const replacing = calling(["create_file", { path: "long", content: "short" }]);
    const { server, finish, read } = await openWired({
      files: { long: content },
      provider: { contextWindow: 200_000 },
      scripts: { helper: forgetful(calling(reading("long")), { fault: "overflow" }, replacing, { text: "done" }) },
    });

    await finish("helper");
    expect(server.requests.at(-1)?.told).toMatch(/Parts of this were cut[\s\S]*you have not read it/);
    expect(read("long")).toBe(content);
  });

  test("a task that can never fit is refused with the sizes, and costs no request", async () => {
    const { session, server } = await openWired({ provider: { contextWindow: 4096 } });

    await expect(session.delegate({ task: "word ".repeat(5000) })).rejects.toThrow(/does not fit.*4[.,]?[01]/s);
    expect(server.requests).toEqual([]);
  });
});

describe("a batch of long results", () => {
  const longReport = ({ name }: ModelRequest): Reply => ({ text: `report of ${name}: ${"finding,".repeat(6000)}` });
  const ways = {
    "in the foreground": (helpers: string[]) => [
      calling(...helpers.map((name) => delegating(name, { background: false }))),
    ],
    "in the background": (helpers: string[]) => [calling(...helpers.map((name) => delegating(name)))],
    "through wait_agents": (helpers: string[]) => [
      calling(...helpers.map((name) => delegating(name)), ["wait_agents", {}]),
    ],
  };

  describe.each(Object.entries(ways))("%s", (_, start) => {
    test.each([
      [10, 16_000],
      [30, 8000],
    ])("from %i agents reaches a parent with %i tokens, each cut and each once", async (size, contextWindow) => {
      const helpers = names("helper", size);
      const { session, server } = await openWired({
        provider: { contextWindow },
        scripts: { main: forgetful(...start(helpers), { text: "Noted." }), helper: longReport },
      });
      const { status, agents } = await session.send("@@main go");

      const steps = server.from("main").filter((request) => !isSummary(request));
      const heard = steps.map(({ latest }) => latest).join("\n");
      expect(status).toBe("completed");
      expect(largest(steps)).toBeLessThan(contextWindow);
      expect(helpers.map((name) => count(heard, `report of ${name}:`))).toEqual(Array(size).fill(1));
      expect(agents.map(({ id }) => count(heard, `agent id: ${id}`))).toEqual(Array(size).fill(1));
      expect(count(heard, "read_agent")).toBeGreaterThan(0);
    });
  });
});

describe("/compact", () => {
  test("costs one request, and the next one holds the summary in place of the history", async () => {
    const { session, server } = await openWired({
      wire: "anthropic",
      files,
      scripts: { main: forgetful(...readings.slice(0, 3), { reasoning: "Hmm.", text: "Read." }) },
    });
    await session.send("@@main Read three pages.");

    expect(await session.command("/compact")).toMatch(/Compacted/);
    expect(server.requests.map(isSummary)).toEqual([false, false, false, false, true]);
    expect(server.requests[4]?.told).toMatch(/words of page1\n.*words of page3\n.*Read\./s);
    expect(await session.send("And now?")).toMatchObject({ status: "completed", usage: billed(server.requests) });
    expect(server.requests[5]?.told).toMatch(/Read three pages\..*Work goes on\..*And now\?/s);
    expect(server.requests[5]?.told).not.toContain("words of page");
  });

  test("with no conversation says so, and costs nothing", async () => {
    const { session, server } = await openWired();

    expect(await session.command("/compact")).toMatch(/nothing to compact/);
    expect(server.requests).toEqual([]);
  });

  test("while the main agent is busy answers at once, and takes effect before its next step", async () => {
    const step = held(readingOf(2));
    const main = forgetful(readingOf(1), step, { text: "Read." });
    const { session, server } = await openWired({ files, scripts: { main } });
    const answer = session.send("@@main go");
    await step.reached;

    expect(await session.command("/compact")).toMatch(/next step/);
    step.release();
    expect(await answer).toMatchObject({ text: "Read." });
    expect(server.requests.map(isSummary)).toEqual([false, false, true, false]);
  });

  test("that fails says why, and leaves the conversation as it was", async () => {
    const { session, server } = await openWired({
      files,
      scripts: { main: inTurn(readingOf(1), { text: "Read." }, { fault: "no-credit" }, { text: "Still here." }) },
    });
    await session.send("@@main go");

    await expect(session.command("/compact")).rejects.toThrow(/credit/);
    expect(await session.send("And now?")).toMatchObject({ status: "completed", text: "Still here." });
    expect(server.requests.at(-1)?.told).toContain("words of page1\n");
  });

  test("does not swallow a message that is sent while it runs", async () => {
    const summary = held({ text: "Work goes on." });
    const { session, server, home } = await openWired({
      scripts: { main: inTurn({ text: "Hello." }, summary, { text: "Heard." }) },
    });
    await session.send("@@main hello");
    const compacting = session.command("/compact");
    await summary.reached;
    const answer = session.send("One more thing");
    await eventually(() => stored(home, "letter_queued").length === 2);
    summary.release();
    await compacting;

    expect(await answer).toMatchObject({ text: "Heard." });
    expect(count(server.requests.at(-1)?.told ?? "", "One more thing")).toBe(1);
  });
});
