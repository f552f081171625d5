// /rewind, /fork and /diff.
import { expect, test } from "vitest";
import { delegate, openFleet, type Scripts } from "../../support/library.ts";
import { createFile, editFile, runCommand } from "../../support/tools.ts";
import { gate } from "../../support/wait.ts";

/** The main agent does what the latest message names, once, and then answers. */
async function openChat(actions: Record<string, object>, more: Scripts = {}) {
  const main = ({ news }) => Object.entries(actions).find(([word]) => news.endsWith(word))?.[1] ?? "Done.";
  const files = { "a.txt": "one\n2\n3\n4\nfive\n", "notes.txt": "mine\n" };
  const fleet = await openFleet({ main, ...more }, { files, settings: { permissions: { mode: "all" } } });
  const { doStream } = fleet.model;
  let prompt: unknown[] = [];
  fleet.model.doStream = (options) => {
    prompt = options.prompt.slice(1);
    return doStream(options);
  };
  const sent = () => JSON.stringify(prompt);
  return { ...fleet, sent };
}

test("turns are listed, and taken back with their files; the user's edits and the spend stay", async () => {
  const actions = {
    FIRST: createFile("first.txt"),
    SECOND: editFile("a.txt", "one", "ONE"),
    THIRD: delegate("w", { background: false }),
  };
  const fleet = await openChat(actions, { w: [runCommand("rm notes.txt; touch made"), "ok"] });
  const { session, read, write, sent } = fleet;
  for (const word of Object.keys(actions)) await session.send(word);
  write("a.txt", read("a.txt").replace("five", "FIVE"));
  expect(await session.command("/rewind")).toMatch(/^1 +THIRD\n2 +SECOND\n3 +FIRST/);
  const { usage } = session.report();

  expect(await session.command("/rewind 2")).toMatch(/Restored .*a\.txt.* Commands had changed .*notes\.txt/);
  expect(["a.txt", "notes.txt", "made", "first.txt"].map(read)).toEqual([
    "one\n2\n3\n4\nFIVE\n",
    "mine\n",
    undefined,
    "new\n",
  ]);
  expect(session.report().usage).toEqual(usage);
  expect(await session.command("/diff")).toMatch(/^--- \/dev\/null\n\+\+\+ first\.txt\n[^-]*-0,0[^-]*$/);
  expect(await session.command("/agents diff a1")).toContain("have been undone");

  await session.close();
  const again = await fleet.open({ resume: session.id });
  await again.send("FOURTH");
  expect(sent()).toMatch(/FIRST.*FOURTH/);
  expect(sent()).not.toMatch(/SECOND|THIRD|Result of/);
  await again.command("/rewind 2");
  expect(read("first.txt")).toBeUndefined();
  await expect(again.command("/rewind 1")).rejects.toThrow("no turn");
});

test("an overlapping edit of the user's is refused by name, and chat leaves the files", async () => {
  const { session, read, write, sent } = await openChat({ EDIT: editFile("a.txt", "one", "ONE") });
  await session.send("EDIT");
  write("a.txt", "by hand");
  await expect(session.command("/rewind 1")).rejects.toThrow(/overlap these in a\.txt.*Nothing was rewound/);
  for (const [words, message] of [
    ["2", "only 1 turn"],
    ["0", "Usage"],
    ["1 files", "Usage"],
  ])
    await expect(session.command(`/rewind ${words}`)).rejects.toThrow(message);

  await session.command("/rewind 1 chat");
  await session.send("next");
  expect([read("a.txt"), sent().includes("EDIT")]).toEqual(["by hand", false]);
});

test("a rewind waits for the work to end, and the result of an earlier turn's agent is not lost with a later turn", async () => {
  const slow = gate();
  const { session, sent, from } = await openChat({ START: delegate("w") }, { w: [slow.before("THE RESULT")] });
  const settled = session.send("START");
  await expect.poll(() => from("main").length).toBe(2);
  void session.send("LATER");
  await expect.poll(() => from("main").length).toBe(3);
  await expect(session.command("/rewind 1")).rejects.toThrow(/a1 has not/);
  slow.open();
  await settled;

  await session.command("/rewind 1");
  await session.send("next");
  expect([sent().match(/THE RESULT/g)?.length, sent().includes("LATER")]).toEqual([1, false]);
});

test("a rewind goes back past a compaction and a turn that was moved to the background", async () => {
  const slow = gate();
  const { session, sent } = await openChat(
    {},
    { main: ({ news }) => (news.endsWith("SLOW") ? slow.before("late")() : "Done.") },
  );
  await session.send("FIRST");
  await session.send("SECOND");
  await session.command("/compact");
  const settled = session.send("SLOW");
  await slow.reached;
  await session.command("/bg current");
  slow.open();
  await settled;

  await session.command("/rewind 2");
  await session.send("next");
  expect(sent()).toMatch(/FIRST.*next/);
  expect(sent()).not.toMatch(/SECOND|SLOW|compacted|late"/);
});

test("a fork has the conversation and nothing else, and each goes its own way", async () => {
  const fleet = await openChat({ FIRST: delegate("w", { background: false }) }, { w: ["THE RESULT"] });
  const { session, sent } = fleet;
  await expect(session.command("/fork")).rejects.toThrow("no conversation");
  await session.send("FIRST");
  await session.send("DROPPED");
  await session.command("/rewind 1");
  const [id] = /[\da-f-]{36}/.exec(await session.command("/fork"));

  const fork = await fleet.open({ resume: id });
  expect(await fork.settle()).toMatchObject({ agents: [], usage: { inputTokens: 0 } });
  await fork.send("IN THE FORK");
  expect(sent()).toMatch(/FIRST.*THE RESULT.*IN THE FORK/);
  expect(sent()).not.toContain("DROPPED");
  expect(await fork.command("/rewind")).toMatch(/^1 +IN THE FORK\n2 +FIRST/);
  expect(await fork.command("/rewind 2")).toContain("What was changed before the fork stays");
  await session.send("in the original");
  expect(sent()).not.toContain("IN THE FORK");
  expect(await session.command("/resume")).toContain("FIRST");
});
