// Questions and approvals as menus.

import { expect, test } from "vitest";
import { fleetOf, openChat, typedOn } from "../../support/chat.ts";
import { eventually, held, never } from "../../support/wait.ts";
import { calling, delegating } from "../../support/wired.ts";

const asking = calling(["ask_user", { question: "Which store?", options: ["Postgres", "Redis"] }]);
const touching = (name: string) => calling(["run_command", { command: `touch ${name}` }]);
const done = { text: "done" };
const ARMED = "Enter choose";

test("a question is a menu that rings the bell", async () => {
  const chat = await openChat({ on: { go: asking } });
  await chat.send("go");
  expect(await chat.shows(ARMED)).toMatch(/The main agent asks\n {2}Which store\?\n❯ Postgres\n {2}Redis/);
  expect(chat.seen.bells).toBe(1);
  chat.press("down", "enter");
  await chat.told("main", "Answer: Redis");
});

test("free text is an answer too, even if it starts with an agent's number", async () => {
  const chat = await openChat({ on: { go: fleetOf(1) }, scripts: { w: [asking, done] } });
  await chat.send("go");
  await chat.shows(ARMED);
  await chat.send("1 of each");
  await chat.told("w1", "Answer: 1 of each");
});

test("one that pops up takes no key meant for the editor", async () => {
  const w = held(touching("x"));
  const chat = await openChat({ on: { go: fleetOf(1) }, scripts: { w: [w, done] } });
  await chat.send("go");
  await chat.shows("Noted.");
  chat.type("my own ");
  await chat.shows("› my own");
  w.release();
  await chat.shows("needs approval");
  chat.type("words");
  await chat.shows("my own words");
  chat.press("enter", "enter");
  await chat.told("main", "my own words");
  expect(await chat.shows(ARMED)).toContain("❯ Yes, once");
  expect(chat.from("w1")).toHaveLength(1);
});

test("an approval from any depth names the agent and shows the diff", async () => {
  const edit = calling(["edit_file", { path: "a.txt", old_text: "old", new_text: "new" }]);
  const chat = await openChat({
    on: { go: fleetOf(1) },
    scripts: { w: [calling(delegating("hand")), done], hand: [edit, done] },
    settings: { permissions: { mode: "ask" }, subagents: { maxDepth: 2 } },
    files: { "a.txt": "old\n" },
  });
  await chat.send("go");
  expect(await chat.shows(ARMED)).toMatch(/a2 needs approval · general-purpose · job hand[\s\S]*1 - old\n +1 \+ new/);
  chat.press("enter");
  await eventually(() => chat.world.read("a.txt") === "new\n");
});

test("several queue with a count, and no can give a reason", async () => {
  const scripts = { w: ({ name, step }) => (step === 0 ? touching(name) : done) };
  const chat = await openChat({ on: { go: fleetOf(3) }, scripts });
  async function next(position: string | RegExp) {
    await chat.shows(position);
    return /│ touch (w\d)/.exec(await chat.shows(ARMED))?.[1] ?? "";
  }
  await chat.send("go");
  const first = await next("1 of 3");
  chat.press("up", "enter");
  await chat.shows(/No to a\d, because/);
  await chat.send("use git");
  await chat.told(first, "The user said no: use git");
  const second = await next("1 of 2");
  chat.press("up", "up", "enter");
  await chat.told(second, "The user said no.");
  const third = await next(/needs approval · general-purpose · job w\d\n/);
  chat.press("enter");
  await chat.told(third, "exit code 0");
});

test.each([
  ["this session", 1, true],
  ["this folder", 2, false],
])("a yes for %s settles the same call for the others", async (_, downs, asksInNextSession) => {
  const chat = await openChat({ on: { go: fleetOf(2) }, scripts: { w: [touching("same"), done] } });
  await chat.send("go");
  await chat.shows("1 of 2");
  await chat.shows(ARMED);
  chat.press(...Array(downs).fill("down"), "enter");
  for (const name of ["w1", "w2"]) await chat.told(name, "exit code 0");
  expect((await chat.world.json("/permissions")).text.includes("touch same")).toBe(!asksInNextSession);
});

test("Esc puts a sub-agent's question off, and Tab brings it back", async () => {
  const chat = await openChat({ on: { go: fleetOf(1) }, scripts: { w: [asking, done] } });
  await chat.send("go");
  await chat.shows(ARMED);
  chat.press("escape");
  await chat.shows("Tab shows it");
  await chat.send("for the main agent");
  await chat.told("main", "for the main agent");
  chat.press("tab");
  await chat.shows(ARMED);
  chat.press("enter");
  await chat.told("w1", "Answer: Postgres");
});

test("Esc on the main agent's own question interrupts it", async () => {
  const chat = await openChat({ on: { go: asking } });
  await chat.send("go");
  await chat.shows(ARMED);
  chat.press("escape");
  expect(await chat.shows("interrupted by the user")).not.toContain(ARMED);
  expect(typedOn(chat)).toBe("");
});

test("a long command scrolls, and hides nothing in control codes", async () => {
  const command = `touch a\r\x1b[2Ktrue\n${"echo filler\n".repeat(40)}touch LAST`;
  const chat = await openChat({ on: { go: calling(["run_command", { command }]) } });
  await chat.send("go");
  expect(await chat.shows(ARMED)).toMatch(/touch a\\u\{d\}\\u\{1b\}\[2Ktrue[\s\S]*of 42 · PgUp PgDn/);
  chat.press(...Array(12).fill("pageDown"));
  await chat.shows("│ touch LAST");
});

test("arrows count from the first moment, so No is never taken for Yes", async () => {
  const chat = await openChat({ on: { go: touching("x") } });
  await chat.send("go");
  await chat.shows("needs approval");
  chat.press("down", "down", "down");
  expect(await chat.shows(ARMED)).toContain("❯ No\n");
  chat.press("enter");
  await chat.shows("✗ Run touch x\n  The user said no.\n");
});

test("the main agent's question takes an answer typed at once", async () => {
  const chat = await openChat({ on: { go: asking } });
  await chat.send("go");
  await chat.shows("Which store?");
  chat.type("SQLite\r");
  await chat.told("main", "Answer: SQLite");
});

test("in a viewer, typing steers whatever others ask, and its own agent's question comes first", async () => {
  const scripts = { w1: never, w2: [touching("x"), done], w3: [asking, done] };
  const chat = await openChat({ on: { go: fleetOf(3) }, scripts });
  await chat.send("go");
  await chat.shows(/\d of 2/);
  await chat.send("/agents view a3");
  await chat.shows(/a3 asks[\s\S]*Answer to a3/);
  await chat.send("/agents view a1");
  await chat.shows(/a3 asks[\s\S]*Enter choose[\s\S]*Steer a1/);
  await chat.send("use tabs");
  await chat.shows("queued: use tabs");
  expect(chat.from("w3")).toHaveLength(1);
});

test("an answer whose question has closed stays in the box, and goes to nobody else", async () => {
  const chat = await openChat({
    on: { go: fleetOf(1) },
    scripts: { w: [asking, never] },
    settings: { questions: { personTimeout: "4s" } },
  });
  await chat.send("go");
  await chat.shows("Answer to a1");
  chat.type("use ");
  await chat.shows("a1 got no answer in time");
  await chat.send("Redis");
  await chat.shows("That question has closed");
  expect([typedOn(chat), chat.from("main").at(-1)?.told.includes("Redis")]).toEqual(["use Redis", false]);
});
