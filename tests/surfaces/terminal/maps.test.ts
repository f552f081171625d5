// A map in the chat: its row, its table, and its items.

import { expect, test } from "vitest";
import { type ChatOptions, openChat } from "../../support/chat.ts";
import { held, never } from "../../support/wait.ts";
import { calling, inTurn, mapping, names } from "../../support/wired.ts";

async function openMap(items: string[], { subagents = {}, ...options }: ChatOptions & { subagents?: object }) {
  const settings = { subagents: { maxConcurrent: 2, ...subagents } };
  const chat = await openChat({
    ...options,
    on: { go: calling(mapping(items, options.scripts?.asker ? { agent: "explore" } : {})) },
    settings,
  });
  await chat.send("go");
  return chat;
}

test("a map is one row, and its table filters to the failures and opens an item, live or finished", async () => {
  const slow = held({ text: "SLOW-DONE" });
  const scripts = { ok: [{ text: "fine \x1b[2J" }], bad: [{ refusal: "NOT-THIS" }], slow };
  const chat = await openMap(["ok1", "bad", "slow", "ok2"], { scripts });
  const list = await chat.shows(/1 \S running m1 map .*▓.* 3\/4 ✗ 1 failed/);
  expect(list).toContain("1/2 agents");
  expect(list).not.toMatch(/m1\.\d|more$/);

  chat.type("1");
  await chat.shows(/completed +m1\.0 +ok1 +fine\n.*failed +m1\.1 .*\n❯ \S running +m1\.2/);
  chat.press("enter");
  await chat.shows("Steer m1.2");
  slow.release();
  await chat.hides(/ m1 map/);
  expect(chat.screen()).toMatch(/^m1\.2 completed[\s\S]*● SLOW-DONE/);

  chat.press("escape");
  await chat.shows("[all 4]");
  chat.type("f");
  expect(await chat.shows(/\[failures 1\]\n─+\n❯ ✗ failed +m1\.1/)).not.toContain("m1.0");
  chat.press("enter");
  await chat.shows(/^m1\.1 failed[\s\S]*@@bad[\s\S]*NOT-THIS/);
  chat.press("escape");
  await chat.shows("[failures 1]");
  chat.press("escape");
  const page = await chat.shows(/◐ m1 incomplete.*\n {2}3 completed, 1 failed · .* tokens\n {2}Rows:/);
  expect(page).not.toContain('"index"');
});

test("a long map is asked about, can be looked through meanwhile, and pauses itself when all fails", async () => {
  const scripts = { ok: [{ text: "fine" }], bad: [{ refusal: "NOT-THIS" }] };
  const chat = await openMap([...names("ok", 3), ...names("bad", 997)], { scripts });
  await chat.shows(/m1 needs approval · map[\s\S]*other 997\?/);
  chat.type("1");
  await chat.shows("[all 1,000]");
  chat.press("escape");
  await chat.shows("Tab shows it");
  chat.press("right", "right");
  // End, as tmux sends it.
  chat.type("\x1b[4~");
  await chat.shows(/\[pending 997\][\s\S]*❯ · pending +m1\.999 /);
  chat.press("pageUp", "pageUp");
  await chat.hides("m1.999");
  chat.press("home", "tab");
  await chat.shows(/❯ · pending +m1\.3 [\s\S]*Enter choose/);
  chat.press("enter");
  await chat.shows(/^m1 paused[\s\S]*items failed in a row/);

  chat.type("s");
  await chat.shows("Press s again to stop m1");
  chat.type("s");
  await chat.shows(/^m1 stopped/);
  chat.press("escape");
  await chat.shows("/map resume m1");
  expect(chat.all()).toMatch(/! m1 is paused: 1\d items failed in a row/);
});

test("quitting says how a paused map goes on", async () => {
  const chat = await openMap(["slow"], { scripts: { slow: never } });
  await chat.shows("m1 map");
  await chat.send("/map pause m1");
  await chat.shows("Paused m1");
  await chat.send("/quit");
  await chat.exited;
  expect(chat.all()).toMatch(/flotilla -c .*\s+\/map resume m1 +\(it is paused\)/);
});

test("an item's question names it, and quitting counts the map and not its items", async () => {
  const asker = inTurn(calling(["ask_user", { question: "Which store?" }]), never);
  const chat = await openMap(["w1", "asker", "w2"], { scripts: { asker } });
  await chat.shows("? m1.1 asks · explore · asker");
  await chat.send("/quit");
  await chat.exited;
  expect(chat.all()).toContain("The map m1 (0/3) had not finished");
});
