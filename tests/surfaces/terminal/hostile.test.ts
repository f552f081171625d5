// Text and terminals that are hard to draw on.

import { expect, test } from "vitest";
import { fleetOf, openChat, rowsOn, typedOn } from "../../support/chat.ts";
import { count } from "../../support/library.ts";
import { eventually, never } from "../../support/wait.ts";
import { calling, delegating, reading } from "../../support/wired.ts";

const EVIL = "a\x1b]0;owned\x07\x1b[41m\x9b42m\x1b]52;c;b3duZWQ=\x1b\\\x1bPq\x1b\\\u202e&#27;[43m b";

test("escape sequences from a model, a file, a command or a paste never reach the terminal", async () => {
  const go = {
    text: `${EVIL} [link](http://a/${EVIL})`,
    reasoning: EVIL,
    ...calling(
      ["search_files", { pattern: "owned" }],
      reading(EVIL),
      ["run_command", { command: "cat evil.txt" }],
      ["create_file", { path: `${EVIL.replaceAll("/", "")}.txt`, content: EVIL }],
      [EVIL, {}],
      delegating("w1", { description: EVIL, context: EVIL }),
    ),
  };
  const w = [calling(["ask_user", { question: EVIL, options: [EVIL] }]), { text: EVIL }];
  const chat = await openChat({ on: { go }, scripts: { w }, files: { "evil.txt": EVIL }, terminal: { rows: 50 } });
  await chat.send("go");
  await chat.shows("Enter choose");
  chat.press("enter");
  await chat.shows("a1 completed");
  await chat.send("/agents view a1");
  await chat.shows("Completed after");
  chat.press("escape");
  await chat.hides("Completed after");
  chat.press("ctrl+o");
  await chat.shows("Ctrl+O less");
  chat.paste(EVIL);
  await eventually(() => typedOn(chat)?.endsWith(" b"));
  chat.press("ctrl+c");
  chat.type("@txt");
  await chat.shows(/→ .*txt/);

  for (const code of ["\x1b]0", "\x1b]52", "\x1bP", "\x9b", "\x1b[41m", "\x1b[43m", "\u202e"])
    expect(chat.seen.bytes, JSON.stringify(code)).not.toContain(code);
  expect(chat.seen.bells).toBe(1);
});

test("a line of 100,000 characters is drawn whole, from a model, and cut short from a command", async () => {
  const go = { text: "x".repeat(100_000), ...calling(["run_command", { command: "cat long.txt" }]) };
  const chat = await openChat({ on: { go }, files: { "long.txt": "語".repeat(100_000) } });
  await chat.send("go");
  await chat.shows(/語…\n\n● Noted\./);
  expect(chat.all().match(/x{2,}/g)?.join("")).toHaveLength(100_000);
});

test("CJK and emoji keep the columns straight, and the cursor in its place", async () => {
  const go = calling(delegating("w1", { description: "日本語のドキュメントを全部読む🎉" }), delegating("w2"));
  const chat = await openChat({ on: { go } });
  await chat.send("go");
  await chat.shows("Noted.");
  chat.type("語語é");
  await chat.shows("語語é");
  const { active } = chat.emulator.buffer;
  expect(active.cursorX).toBe(7);
  const lastCells = [3, 4].map((row) =>
    active
      .getLine(active.cursorY + row + 1)
      ?.getCell(79)
      ?.getChars(),
  );
  expect(lastCells).toEqual(["0", "0"]);
});

test("a resize in mid-stream leaves each line once", async () => {
  const words = Array.from({ length: 300 }, (_, index) => `w${index}.${index % 10 === 9 ? "\n\n" : ""}`);
  const chat = await openChat({ on: { go: { text: `${words.join(" ").replaceAll("\n ", "\n")}fin`, gapMs: 5 } } });
  await chat.send("go");
  for (const [word, columns, rows] of [
    ["w30.", 40, 24],
    ["w100.", 160, 50],
    ["w160.", 160, 12],
    ["w220.", 60, 30],
  ]) {
    await eventually(() => chat.all().includes(word));
    chat.resize(columns, rows);
  }
  await chat.shows(/fin\n\n─{60}\n/);
  expect(chat.all().match(/w\d+\./g)).toEqual(words.map((word) => word.trim()));
  expect(count(chat.all(), "big ·")).toBe(1);
});

test("everything fits 40 columns, and a terminal of almost nothing is survived", async () => {
  const w = [calling(["run_command", { command: "touch a-file-with-a-rather-long-name.txt" }]), never];
  const chat = await openChat({ on: { go: fleetOf(1) }, scripts: { w }, terminal: { columns: 40 } });
  await chat.send("go");
  expect(await chat.shows("Enter choose")).toMatch(/a1[\s\S]*long-name\.txt[\s\S]*❯ Yes, once/);
  expect(rowsOn(chat)).toEqual(["1 a1"]);
  chat.resize(5, 2);
  chat.type("1");
  await eventually(() => chat.emulator.buffer.active.type === "alternate");
  chat.resize(80, 24);
  await chat.shows("Steer a1");
});

test("Ctrl+L repairs a spoilt screen", async () => {
  const chat = await openChat();
  chat.emulator.write("\x1b[HJUNK");
  await chat.shows("JUNK");
  chat.press("ctrl+l");
  expect(await chat.hides("JUNK")).toContain("Flotilla");
  expect(chat.seen.bytes).not.toContain("\x1b[3J");
});

test.each([
  ["NO_COLOR leaves no colour", { NO_COLOR: "1" }, /^(|0|7|27)$/],
  ["only colours that every theme makes readable are used", {}, /^(|\d|2\d|3[12569])$/],
])("%s", async (_, env, allowed) => {
  const go = { text: "# A\n\n`b` **c**", ...calling(["create_file", { path: "a", content: "a" }], delegating("w1")) };
  const chat = await openChat({ on: { go }, terminal: { env } });
  await chat.send("go");
  await chat.shows("Noted.");
  chat.press("down");
  await chat.shows("❯ 1");
  const styles = chat.seen.bytes.split("\x1b[").flatMap((code) => /^([\d;]*)m/.exec(code)?.[1] ?? []);
  expect(styles.filter((style) => !allowed.test(style))).toEqual([]);
});
