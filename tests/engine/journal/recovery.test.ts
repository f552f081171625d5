import { readdirSync } from "node:fs";
import { openSession } from "flotilla-agents";
import { expect, test } from "vitest";
import { recordCrashPoints } from "../../support/crash-points.ts";
import { stored } from "../../support/journal.ts";
import { call, count, delegate, modelFor, type Scripts, scratchFolders, together } from "../../support/library.ts";

const PAGES = 6;
const page = (number: number) => `${"some words to fill the context\n".repeat(240)}end of page ${number}\n`;

const FILES = {
  "src/list.txt": "one\n",
  "old.txt": "old\n",
  "junk.txt": "junk\n",
  ...Object.fromEntries(Array.from({ length: PAGES }, (_, index) => [`pages/${index + 1}.txt`, page(index + 1)])),
};

// Each reply follows from the request alone, so a script goes on correctly from any crash point.
const SCRIPTS: Scripts = {
  main({ step, news }) {
    if (news.includes("A-FINDING")) return call("send_message", { to: "talker", text: "A-STEER" });
    if (step === 1) return call("wait_agents", { ids: ["editor", "second"] });
    if (step > 1) return "noted";
    return together(
      delegate("editor", { name: "editor", paths: ["src"] }),
      delegate("second", { name: "second", paths: ["src/list.txt"] }),
      delegate("talker", { name: "talker" }),
      delegate("shell"),
      delegate("lead"),
      delegate("reader", { agent: "explore" }),
      delegate("broken", { agent: "architect" }),
      delegate("capped", { max_steps: 1 }),
      delegate("mover", { background: false }),
    );
  },
  editor: [
    // Applied twice, this edit would still match.
    together(
      call("edit_file", { path: "src/list.txt", old_text: "one", new_text: "one two" }),
      call("create_file", { path: "src/new.txt", content: "new\n" }),
    ),
    ({ news }) => `RESULT-editor ${/Error|unknown/.test(news) ? news : "ok"}`,
  ],
  second: [call("edit_file", { path: "src/list.txt", old_text: "two", new_text: "two three" }), "RESULT-second"],
  mover: [
    together(call("move_file", { from: "old.txt", to: "moved.txt" }), call("delete_file", { path: "junk.txt" })),
    ({ news }) => `RESULT-mover ${/Error|unknown/.test(news) ? news : "ok"}`,
  ],
  talker: [
    call("ask_user", { question: "Which colour?" }),
    ({ news }) => call("send_message", { to: "parent", text: `A-FINDING ${news}` }),
    "RESULT-talker",
  ],
  shell: [call("run_command", { command: "echo once >> log.txt" }), ({ news }) => `RESULT-shell ${news.slice(0, 15)}`],
  lead: [delegate("hand", { background: false }), ({ news }) => `RESULT-lead ${count(news, "RESULT-hand")}`],
  hand: [call("list_dir"), "RESULT-hand"],
  capped: [call("list_dir"), "RESULT-capped"],
  broken: [""],
  reader({ news, tools }) {
    const read = Math.max(0, ...[...news.matchAll(/end of page (\d)/g)].map(([, number]) => Number(number)));
    if (tools.length === 0) return "notes on the pages";
    return read === PAGES ? "RESULT-reader" : call("read_file", { path: `pages/${read + 1}.txt` });
  },
};

const EXPECTED = {
  "job editor": ["completed", 2, ["src/list.txt", "src/new.txt"]],
  "job second": ["completed", 2, ["src/list.txt"]],
  "job talker": ["completed", expect.any(Number), []],
  "job shell": ["completed", 2, []],
  "job lead": ["completed", 2, []],
  "job hand": ["completed", 2, []],
  "job reader": ["completed", PAGES + 1, []],
  "job broken": ["failed", 0, []],
  "job capped": ["incomplete", 2, []],
  "job mover": ["completed", 2, ["junk.txt", "moved.txt", "old.txt"]],
};

test("a rich run, crashed at every journal commit, finishes with nothing lost or doubled", {
  timeout: 180_000,
}, async () => {
  const folders = scratchFolders(FILES);
  const { home, cwd, env, read } = folders;

  async function open(resume?: string) {
    const { model } = modelFor(SCRIPTS);
    const seen = { prompt: "" };
    const doStream: typeof model.doStream = (options) => {
      seen.prompt = JSON.stringify(options.prompt.filter(({ role }) => role !== "assistant"));
      return model.doStream(options);
    };
    const session = await openSession({
      ...{ home, cwd, env, resume },
      model: { model: { ...model, doStream }, contextWindow: 12_000 },
      settings: { permissions: { sandbox: false }, subagents: { maxConcurrent: 3, maxDepth: 2 } },
      onQuestion: ({ kind }) => (kind === "approval" ? "once" : "teal"),
    });
    return { session, seen };
  }

  let id = "";
  const crashPoints = await recordCrashPoints(folders, async () => {
    const { session } = await open();
    id = session.id;
    await session.send("@@main get it done");
    await session.close();
    expect(stored(home).map(({ type }) => type)).toEqual(
      expect.arrayContaining(["compacted", "question_asked", "job_started", "files_changed"]),
    );
  });
  expect(crashPoints.length).toBeGreaterThan(100);

  // The first commit is the opening, before there is any work to recover.
  for (const [index, restore] of [...crashPoints.entries()].slice(1)) {
    restore();
    const { session, seen } = await open(id);
    const { status, agents } = await session.settle();
    await session.send("anything else?");
    await session.close();
    const where = `crash point ${index}`;

    expect(status, where).toBe("completed");
    const outcomes = agents.map(({ description, status, steps, files }) => [
      description,
      [status, steps, files.toSorted()],
    ]);
    expect(outcomes, where).toHaveLength(Object.keys(EXPECTED).length);
    // The command may have been cut short, and its change is in the evidence exactly if it was made.
    const shell = ["completed", 2, read("log.txt") === undefined ? [] : ["log.txt"]];
    expect(Object.fromEntries(outcomes), where).toEqual({ ...EXPECTED, "job shell": shell });

    const children = agents.filter(({ description }) => description !== "job hand");
    for (const agent of children)
      expect(count(seen.prompt, `agent id: ${agent.id}`), `${where}, ${agent.description}`).toBe(1);
    for (const part of ["RESULT-editor ok", "RESULT-mover ok", "RESULT-lead 1", "A-FINDING Answer: teal"]) {
      expect(count(seen.prompt, part), `${where}, ${part}`).toBe(1);
    }

    expect(["src/list.txt", "src/new.txt", "moved.txt", "old.txt", "junk.txt"].map(read), where).toEqual([
      "one two three\n",
      "new\n",
      "old\n",
      undefined,
      undefined,
    ]);
    expect(readdirSync(`${cwd}/src`), where).toEqual(["list.txt", "new.txt"]);
    expect(
      seen.prompt.includes("RESULT-shell Outcome unknown") ? ["once\n", "", undefined] : ["once\n"],
      where,
    ).toContain(read("log.txt"));
  }
});
