// Every slash command in the chat, and the pickers.

import { expect, test } from "vitest";
import { SLASH_COMMANDS } from "../../../src/protocol/index.ts";
import { fleetOf, openChat, rowsOn } from "../../support/chat.ts";
import { count } from "../../support/library.ts";
import { eventually, held, never } from "../../support/wait.ts";
import { calling, mapping } from "../../support/wired.ts";

const AT_ONCE: [string, string | RegExp][] = [
  ["/help", "Show this list"],
  ["/agents", /a1 +running/],
  ["/agents config", /maxPerTurn +48/],
  ["/agents set max 3", "1/3 agents"],
  ["/agents pause a1", "pausing a1"],
  ["/agents resume a1", "Resumed a1"],
  ["/agents steer a1 go left", "a1 will read it"],
  ["/agents stop a1", "■ a1 stopped"],
  ["/code plan", "auto plan"],
  ["/code execute", "auto execute"],
  ["/code status", /status\n +Programming mode is execute/],
  ["/code off", /off\n +Programming mode is off/],
  ["/code toggle", "auto plan"],
  ["/code agent @@w2 fix it", "a2 started · developer"],
  ["/bg: @@w3 look", "a3 started · general-purpose"],
  ["/bg sleep 60", "1 job"],
  ["/bg list", /j1 +shell +running/],
  ["/bg cancel j1", /Job j1: sleep 60 +cancelled/],
  ["/permissions ask", "· ask plan ·"],
  ["/mode fast", "· ask fast plan ·"],
  ["/budget 500k", "/500k"],
  ["/cost", /Total +[\d,]+/],
  ["/context", /System prompt +[\d,]+/],
  ["/effort high", /Effort: high/],
  ["/mcp", "There is no MCP server"],
  ["/rename Night shift", /tokens +Night shift$/m],
  ["/compact", "before the main agent's next step"],
  ["/halt", "Halted the main agent and 2 sub-agents"],
  ["/stop", "the task board is clear"],
];

test("commands act at once while the main agent is busy, and make no request for it", async () => {
  const busy = held({});
  const chat = await openChat({ scripts: { main: [fleetOf(1), busy] }, terminal: { columns: 120, rows: 40 } });
  await chat.send("go");
  await busy.reached;
  for (const [command, effect] of AT_ONCE) {
    await chat.send(command);
    await chat.shows(effect);
  }
  expect(chat.from("main")).toHaveLength(2);
});

const ON_A_MAP: [string, string | RegExp][] = [
  ["/map", /m1 running.*\n.*0 completed, 1 failed, 1 running/],
  ["/map pause m1", "‖ paused m1"],
  ["/map resume m1", /\S running m1/],
  ["/map stop m1", /■ m1 stopped[\s\S]*\/map retry m1 · \/map resume m1/],
  ["/map retry m1", "m1 resumed · map of 2 items"],
  ["/map items m1 failures", /\[failures 1\]\n─+\n❯ ✗ failed +m1\.0/],
];

test("/map and its verbs act on a map, whose ref is completed", async () => {
  const chat = await openChat({
    on: { go: calling(mapping(["bad", "w"])) },
    scripts: { bad: () => ({ refusal: "No." }) },
  });
  await chat.send("go");
  await chat.shows("1 failed");
  chat.type("/map stop ");
  await chat.shows(/m1 +running · 1\/2, 1 failed/);
  chat.press("ctrl+c");
  for (const [command, effect] of ON_A_MAP) {
    await chat.send(command);
    await chat.shows(effect);
  }
});

test("no command is left out of these tests", () => {
  const elsewhere = [
    "/teams",
    "/agents diff",
    "/agents undo",
    "/agents view",
    "/diff",
    "/rewind",
    "/fork",
    "/bg current",
    "/model",
    "/reset",
    "/new",
    "/clear",
    "/copy",
    "/init",
    "/resume",
    "/quit",
    "/detach",
  ];
  const tried = [...[...AT_ONCE, ...ON_A_MAP].map(([command]) => command), ...elsewhere];
  for (const { name } of SLASH_COMMANDS) expect(tried).toContainEqual(expect.stringMatching(`^/${name}( |$)`));
});

test("/bg current frees the chat, and the turn goes on as an agent", async () => {
  const step = held({ text: "LONG-JOB-DONE" });
  const main = ({ step: number, latest }) =>
    number === 0 && latest.endsWith("long job")
      ? calling(["list_dir", {}])
      : /Flotilla/.test(latest)
        ? { text: "Free." }
        : step();
  const chat = await openChat({ scripts: { main } });
  await chat.send("long job");
  await step.reached;
  await chat.send("/bg current");
  await chat.shows("a1 goes on in the background");
  await chat.send("free?");
  await chat.shows("● Free.");
  expect(rowsOn(chat)).toEqual(["1 a1"]);
  step.release();
  await chat.shows(/a1 completed.*\n {2}LONG-JOB-DONE/);
  expect(count(chat.all(), "› long job")).toBe(1);
});

test("a shell job shows its output when it ends", async () => {
  const chat = await openChat();
  await chat.send("/bg echo $((6 * 7)); exit 3");
  await chat.shows(/✗ Job j1: .*exit code 3\n {2}42/);
});

test("/model is a picker that takes any name too", async () => {
  const chat = await openChat({ settings: { models: { small: ["local/tiny"] } } });
  await chat.send("/model");
  await chat.shows(/❯ local\/big +in use.*\n +local\/tiny +small/);
  chat.press("down", "enter");
  await chat.shows("local/tiny · auto");
  await chat.send("/model");
  await chat.shows("Choose the model");
  await chat.send("local/other");
  await chat.shows("local/other · auto");
  await chat.send("hello");
  expect((await chat.told("main", "hello")).model).toBe("other");
});

test("/reset asks first, /init shows once, and /clear starts afresh", async () => {
  const chat = await openChat();
  await chat.send("OLD-TALK");
  await chat.shows("Noted.");
  await chat.send("/reset");
  await chat.shows("❯ No, keep it");
  chat.press("enter");
  expect(await chat.hides("keep it")).toContain("OLD-TALK");
  await chat.send("/reset");
  await chat.shows("❯ No, keep it");
  chat.press("down", "enter");
  expect(await chat.shows("conversation is cleared")).not.toContain("OLD-TALK");
  await chat.send("fresh");
  expect((await chat.told("main", "fresh")).told).not.toContain("OLD-TALK");
  await chat.send("/init");
  await chat.told("main", "AGENTS.md");
  expect(count(await chat.shows(/\/init\s+● Noted/), "› /init")).toBe(1);
  await chat.send("/clear");
  await chat.shows("Started session");
});

test("/new leaves work waiting, and /resume picks it up again", async () => {
  const chat = await openChat({ on: { "OLD-TALK": fleetOf(1) }, scripts: { w: never } });
  await chat.send("OLD-TALK");
  await chat.shows("Noted.");
  await chat.send("/rename OLD-TALK, renamed");
  await chat.shows("is now called");
  await chat.send("/new");
  expect(await chat.shows(/had 1\s+agent\s+at\s+work/)).not.toContain("OLD-TALK");
  await chat.send("/resume");
  await chat.shows(/❯ OLD-TALK, renamed/);
  chat.press("enter");
  await chat.shows(/› OLD-TALK[\s\S]*running a1/);
  await eventually(() => chat.from("w1").length === 2);
  await chat.send("/quit");
  expect(await chat.exited).toBe(0);
});
