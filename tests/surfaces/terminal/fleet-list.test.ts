import { expect, test } from "vitest";
import { type ChatOptions, fleetOf, openChat, rowsOn, typedOn } from "../../support/chat.ts";
import { eventually, held, never } from "../../support/wait.ts";
import { calling, inTurn, reading } from "../../support/wired.ts";

async function openFleet(count: number, options: ChatOptions = {}) {
  const chat = await openChat({ ...options, on: { go: fleetOf(count), more: fleetOf(1), ...options.on } });
  await chat.send("go");
  await chat.shows("Noted.");
  const lists = (...rows: string[]) => eventually(() => String(rowsOn(chat)) === String(rows));
  return { ...chat, lists };
}

test("a row has its number, state, ref, type, label, activity, retries, time and tokens", async () => {
  const w = inTurn({ fault: "server-error" }, calling(reading("a.txt")), never);
  const chat = await openFleet(1, { scripts: { w }, files: { "a.txt": "a" }, terminal: { columns: 120 } });
  await chat.shows(/↓ select.*\n {2}1 \S running a1 general-purpose job w1 {2}Read a\.txt +↻1 +1s +[\d.]+k tokens$/);
});

test("there are three rows under 30 lines and four from there, and the selection scrolls through the rest", async () => {
  const chat = await openFleet(6, { terminal: { rows: 29 } });
  await chat.shows("+ 3 more");
  await chat.lists("1 a1", "2 a2", "3 a3");
  chat.resize(80, 30);
  await chat.shows("+ 2 more");
  chat.press("down", "down", "down", "down", "down", "down", "down");
  await chat.shows(/❯ 6/);
  await chat.lists("3 a3", "4 a4", "5 a5", "6 a6");
  chat.press("up");
  await chat.shows(/❯ 5/);
  chat.press("escape");
  await chat.lists("1 a1", "2 a2", "3 a3", "4 a4");
  expect(chat.screen()).not.toContain("❯");
});

test("a finished row fades, the others keep their numbers, and the next agent takes the freed one", async () => {
  const w2 = held({ text: "done" });
  const chat = await openFleet(3, { scripts: { w2 } });
  w2.release();
  await chat.shows(/2 ✓ completed a2/);
  await chat.lists("1 a1", "3 a3");
  await chat.send("more");
  await chat.lists("1 a1", "2 a4", "3 a3");
});

test("← selects too, Enter opens, and typing goes back to the prompt", async () => {
  const chat = await openFleet(2);
  chat.press("left");
  await chat.shows(/❯ 1/);
  chat.type("h");
  await eventually(() => typedOn(chat) === "h");
  chat.press("down", "left");
  chat.type("2");
  await eventually(() => typedOn(chat)?.length === 2);
  chat.press("ctrl+c", "down", "down", "enter");
  await chat.shows("Steer a2");
});

test("a digit opens an agent under + N more, from the list too, and is typed if there is none", async () => {
  const chat = await openFleet(5);
  chat.type("5");
  await chat.shows(/Steer a5[\s\S]*• 5/);
  chat.press("down");
  chat.type("1");
  await chat.shows("Steer a1");
  chat.press("escape");
  await chat.hides("Steer");
  chat.type("6");
  await eventually(() => typedOn(chat) === "6");
});

test("x removes the row only: the agent runs on and delivers", async () => {
  const w1 = held({ text: "STILL-DELIVERED" });
  const chat = await openFleet(2, { scripts: { w1 } });
  chat.press("down");
  chat.type("x");
  await chat.lists("2 a2");
  w1.release();
  await chat.told("main", "STILL-DELIVERED");
});

test("p pauses and resumes, and s stops", async () => {
  const step = held(calling(["list_dir", {}]));
  const chat = await openFleet(1, { scripts: { w: [step, never] } });
  chat.press("down");
  chat.type("p");
  await chat.shows("pausing a1");
  step.release();
  await chat.shows("paused a1");
  expect(chat.from("w1")).toHaveLength(1);
  chat.type("p");
  await eventually(() => chat.from("w1").length === 2);
  chat.type("s");
  await chat.shows("■ a1 stopped");
  await chat.told("main", "stopped by the user");
});

test("the list hides while a picker is open", async () => {
  const chat = await openFleet(1);
  await chat.send("/model");
  await chat.shows("Choose the model");
  expect(rowsOn(chat)).toEqual([]);
  chat.press("escape");
  await chat.lists("1 a1");
});

test("queued agents say what they wait for", async () => {
  const chat = await openFleet(2, { settings: { subagents: { maxConcurrent: 1 } } });
  await chat.shows(/queued +a2 .*for a slot/);
});

test("a word that arrives at once is text, whatever it starts with", async () => {
  const chat = await openFleet(2);
  chat.press("down");
  await chat.shows(/❯ 1/);
  chat.type("show me\r");
  await chat.told("main", "show me");
  chat.type("2 things\r");
  await chat.told("main", "2 things");
  await chat.shows(/running a1[\s\S]*running a2/);
});
