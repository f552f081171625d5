import { expect, test } from "vitest";
import { fleetOf, openChat, rowsOn, typedOn } from "../../support/chat.ts";
import { count } from "../../support/library.ts";
import type { Script } from "../../support/servers/index.ts";
import { eventually, held, never } from "../../support/wait.ts";
import { calling } from "../../support/wired.ts";

async function openViewer(w: Script) {
  const chat = await openChat({ on: { "go now": fleetOf(1) }, scripts: { w } });
  await chat.send("go now");
  await chat.shows("Noted.");
  chat.type("1");
  await chat.shows("Steer a1");
  return chat;
}

test("it replaces the chat, live; typing steers; Esc returns and the agent runs on", async () => {
  const first = held({ text: "Looking.", ...calling(["list_dir", {}]) });
  const chat = await openViewer([first, { text: "Turning left", fault: "stall" }]);
  expect(chat.screen()).toMatch(/^a1 running job w1[\s\S]*» Task\n {2}@@w1 do your part/);
  expect(chat.screen()).not.toContain("go now");
  await chat.send("LEFT");
  await chat.shows("queued: LEFT");
  first.release();
  await chat.shows(/● Looking\.\n\n● List \.\n\n› LEFT\n\n● Turning left/);
  expect(count((await chat.told("w1", "LEFT")).told, "LEFT")).toBe(1);

  chat.press("escape");
  expect(await chat.shows("› go now")).toContain("running a1");
  expect([count(chat.all(), "› go now"), chat.from("main").at(-1)?.told.includes("LEFT")]).toEqual([1, false]);
});

test("a steer that cannot be delivered stays in the box, and the transcript outlasts the row", async () => {
  const answer = held({ text: "All done." });
  const chat = await openViewer([answer]);
  answer.release();
  await eventually(() => rowsOn(chat).length === 0);
  await chat.send("too late");
  expect(await chat.shows(/cannot be steered|cannot\s+be\s+steered/)).toContain("● All done.");
  expect(typedOn(chat)).toBe("too late");

  chat.press("escape");
  await chat.shows("a1 completed in");
  expect(typedOn(chat)).toBe("");
  await chat.send("/agents view a1");
  await chat.shows("✓ Completed after");
  expect(typedOn(chat)).toBe("too late");
});

test("it scrolls, and follows the end again", async () => {
  const text = Array.from({ length: 60 }, (_, index) => `para${index}.`).join("\n\n");
  const chat = await openViewer([{ text, ...calling(["list_dir", {}]) }, never]);
  await chat.shows("para59.");
  chat.press("pageUp");
  await chat.shows("End follows");
  chat.press("home");
  await chat.shows("» Task");
  chat.press("down", "pageDown");
  await chat.hides("» Task");
  chat.press("end");
  await chat.shows("para59.");
  chat.press("up");
  await chat.shows("End follows");
});

test("commands work in it, and Ctrl+O shows results in full", async () => {
  const chat = await openViewer([calling(["run_command", { command: "seq 101 108" }]), never]);
  await chat.shows("… 4 more lines");
  chat.press("ctrl+o");
  await chat.shows(/102\n +103/);
  await chat.send("/agents stop a1");
  await chat.shows("a1 has ended");
});

test("what the main agent said meanwhile is there on return", async () => {
  const answer = held({ text: "Found it." });
  const chat = await openViewer([answer]);
  answer.release();
  await chat.told("main", "Found it.");
  chat.press("escape");
  await chat.shows(/› go now[\s\S]*Noted\.[\s\S]*a1 completed[\s\S]*Noted\./);
});
