// The conversation: what is drawn, and what happens to a message.

import { expect, test } from "vitest";
import { fleetOf, openChat, rowsOn } from "../../support/chat.ts";
import { count } from "../../support/library.ts";
import { eventually, held, never } from "../../support/wait.ts";
import { calling, delegating, reading } from "../../support/wired.ts";

test("a reply is drawn as Markdown while it streams", async () => {
  const text =
    "# Plan\n\nUse **bold** and `code`, for $5 or $10.\n\n- one\n- two\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\nThe end is";
  const chat = await openChat({ on: { go: { text, fault: "stall" } } });
  await chat.send("go");
  expect(await chat.shows("The end is")).toMatch(
    /› go\n\n● Plan\n\n {2}Use bold and code, for \$5 or \$10\.\n\n {2}- one\n {2}- two\n[\s\S]*│ 1 │ 2 │[\s\S]*Writing/,
  );
});

test("a long reply goes into the terminal's own scrollback, each line once", async () => {
  const paragraphs = Array.from({ length: 60 }, (_, index) => `para${index}.`);
  const code = Array.from({ length: 60 }, (_, index) => `code${index} ;`);
  const text = `${paragraphs.join(" \n\n")}\n\n\`\`\`\n${code.join("\n")}\n\`\`\`\n\nfin`;
  const chat = await openChat({ on: { go: { text, gapMs: 3 } } });
  await chat.send("go");
  await chat.shows(/fin\n\n─/);
  expect(chat.emulator.buffer.active.type).toBe("normal");
  expect(chat.all().match(/para\d+\.|code\d+ ;/g)).toEqual([...paragraphs, ...code]);
  expect(count(chat.all(), "big ·")).toBe(1);
});

test("calls are cards, with a coloured diff, the end of a command, and the cause of a failure", async () => {
  const edit = { path: "a.txt", old_text: "two", new_text: "deux" };
  const go = calling(reading("a.txt"), ["edit_file", edit], ["run_command", { command: "seq 30" }], reading("nope"));
  const chat = await openChat({ on: { go }, files: { "a.txt": "one\ntwo\n" }, terminal: { rows: 40 } });
  await chat.send("go");
  const screen = await chat.shows("Noted.");
  expect(screen).toContain("● Read a.txt  2 lines");
  expect(screen).toContain("● Edit a.txt  +1 -1\n  1   one\n  2 - two\n  2 + deux");
  expect(screen).toContain("● Run seq 30\n  … 26 more lines\n  27\n  28\n  29\n  30");
  expect(screen).toContain("✗ Read nope\n  nope does not exist.");
  const colourOf = (text: string) => {
    const row = screen.split("\n").findIndex((line) => line.includes(text));
    return chat.emulator.buffer.active.getLine(row)?.getCell(6)?.getFgColor();
  };
  expect([colourOf("- two"), colourOf("+ deux")]).toEqual([1, 2]);

  chat.press("ctrl+o");
  await chat.shows(/ 12\n +13\n/);
  chat.press("ctrl+o");
  await chat.shows("… 26 more lines");
});

test("a command's output shows while it runs", async () => {
  const go = calling(["run_command", { command: "echo early; sleep 60" }]);
  const chat = await openChat({ on: { go } });
  await chat.send("go");
  await chat.shows(/Run echo early; sleep 60\n {2}early/);
});

test("a message typed while the main agent works is shown as queued, and delivered at its next step", async () => {
  const go = held(calling(["list_dir", {}]));
  const chat = await openChat({ on: { go } });
  await chat.send("go");
  await go.reached;
  await chat.send("and this");
  await chat.shows("› queued: and this");
  go.release();
  expect((await chat.told("main", "and this")).step).toBe(1);
  expect(await chat.shows("Noted.")).toMatch(/List \.\n\n› and this\n\n● Noted\./);
});

test("Esc interrupts the main agent only, and keeps what is typed", async () => {
  const go = calling(delegating("w1", { background: false }));
  const chat = await openChat({ on: { go } });
  await chat.send("go");
  await chat.shows("Waiting for a1");
  chat.type("half a thought");
  await chat.shows("half a thought");
  chat.press("escape");
  expect(await chat.shows("Stopped: interrupted by the user")).toMatch(/› half a thought[\s\S]*running a1/);
});

test("a failed turn says why, and the chat goes on", async () => {
  const chat = await openChat({ on: { go: { fault: "bad-key" } } });
  await chat.send("go");
  await chat.shows(/✗ Failed: .*the API key was refused/);
  await chat.send("again");
  await chat.shows("Noted.");
});

test("the status line has the model, mode, agents, context, tokens and cost", async () => {
  const chat = await openChat({ on: { go: fleetOf(2) }, provider: { price: { input: 3, output: 15 } } });
  await chat.send("go");
  await chat.shows(/local\/big · auto · 2\/8 agents · \d% context · [\d.]+k tokens · \$0\.\d+/);
  chat.press("shift+tab");
  await chat.shows("· auto plan ·");
});

test("an agent gets one notice at its start and one at its end", async () => {
  const chat = await openChat({ on: { go: fleetOf(1) }, scripts: { w: [{ text: "Found **it**.\nMore." }] } });
  await chat.send("go");
  await chat.shows(/✓ a1 completed in [\d.]+m?s · job w1\n {2}Found it\. More\./);
  await eventually(() => rowsOn(chat).length === 0);
  expect([count(chat.all(), "a1 started"), count(chat.all(), "a1 completed")]).toEqual([1, 1]);
  expect(chat.seen.bells).toBe(0);
});

test("the bell rings when long work ends", async () => {
  const chat = await openChat({ on: { go: { text: "At last.", delayMs: 10_000 } } });
  await chat.send("go");
  await eventually(() => chat.seen.bells === 1);
  expect(chat.screen()).toContain("At last.");
});

test("agent mode chats with one agent, and a prompt on the command line is sent", async () => {
  const chat = await openChat({ args: ["agent", "explore", "find", "it"], on: { "find it": never } });
  expect(await chat.shows("› find it")).toContain("· explore ·");
  expect((await chat.told("main", "find it")).tools).not.toContain("edit_file");
});

test("a warning about the settings is shown", async () => {
  await (await openChat({ settings: { modle: 1 } })).shows(/! [\s\S]*modle is not a setting/);
});

test("code is coloured, and its lines reach the scrollback before its block ends", async () => {
  const lines = Array.from({ length: 200 }, (_, index) => `def __f${index}__(a, b): return a*b*${index}  # step`);
  const chat = await openChat({
    on: { go: { text: `Here:\n\n\`\`\`python\n${lines.join("\n")}\nlast`, fault: "stall" } },
  });
  await chat.send("go");
  await chat.shows("last");
  expect(chat.all()).toContain(`● Here:\n\n${[...lines, "last"].map((line) => `    ${line}`).join("\n")}`);
  expect(chat.emulator.buffer.active.getLine(10)?.getCell(4)?.getFgColor()).toBe(5);
});

test("reasoning stays out of the chat, and is kept for Ctrl+O", async () => {
  const chat = await openChat({ on: { go: { reasoning: "A private thought.", text: "The answer." } } });
  await chat.send("go");
  expect(await chat.shows("The answer.")).not.toContain("A private thought.");

  chat.press("ctrl+o");
  await chat.shows(/A private thought\.\n\n● The answer\./);
});

test("an outage has a line of its own, also while the main agent is idle", async () => {
  const chat = await openChat({ on: { go: calling(["delegate_task", { task: "@@w go" }]) } });
  await chat.send("go");
  await chat.shows("Noted.");
  await chat.told("w", "go");
  await chat.world.server.down();

  await chat.shows(/^! Waiting for local\/big to come back \(ECONNREFUSED\), at most until \d\d:\d\d:\d\d/m);
});
