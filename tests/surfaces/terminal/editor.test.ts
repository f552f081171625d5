// The prompt box: lines, history, paste and completion.

import { expect, test } from "vitest";
import { fleetOf, openChat, typedOn } from "../../support/chat.ts";
import { openTerminal } from "../../support/terminal.ts";
import { eventually } from "../../support/wait.ts";

test("Shift+Enter, Ctrl+J and a backslash make new lines, and the usual keys edit", async () => {
  const chat = await openChat();
  for (const [text, key] of [
    ["one", "shift+enter"],
    ["two", "ctrl+j"],
    ["three\\", "enter"],
    ["four junk", "ctrl+w"],
  ]) {
    chat.type(text);
    await chat.shows(text);
    chat.press(key);
    await eventually(() => !chat.screen().includes(`${text}\n─`));
  }
  chat.press("backspace", "ctrl+a");
  await chat.send("now ");
  await chat.told("main", "one\ntwo\nthree\nnow four");
});

test("↑ brings back what was sent, in a later session too", async () => {
  const chat = await openChat();
  await chat.send("first words");
  await chat.shows("Noted.");
  chat.press("up");
  await eventually(() => typedOn(chat) === "first words");
  chat.press("ctrl+c", "ctrl+d");
  await chat.exited;

  const next = await chat.open();
  next.press("up");
  await eventually(() => typedOn(next) === "first words");
});

test("a paste is not sent by its line breaks, and keeps its tabs", async () => {
  const chat = await openChat();
  chat.paste("if (a)\r\n\treturn;\r\n/halt");
  await chat.shows("/halt");
  expect(chat.from("main")).toEqual([]);
  chat.press("enter");
  await chat.told("main", "if (a)\n\treturn;\n/halt");
});

test("a paste that the terminal does not mark is one message too", async () => {
  const chat = await openChat();
  chat.type("line one\rline two\rline three");
  await chat.shows("line three");
  chat.press("enter");
  await chat.told("main", "line one\nline two\nline three");
  expect(chat.from("main")).toHaveLength(1);
});

test("a paste of 1 MB is folded, and arrives whole", async () => {
  const text = `${"0123456789 abcdefghijklmnopqrstuvwxyz 日本語\n".repeat(21_000)}the end`;
  const chat = await openChat({ provider: { contextWindow: 2_000_000 } });
  chat.paste(text);
  await chat.shows("[paste #1");
  chat.press("enter");
  await chat.told("main", text);
  expect(await chat.shows("Noted.")).toContain("characters in all");
});

test("a message that cannot fit stays in the box, with the reason", async () => {
  const chat = await openChat({ provider: { contextWindow: 8000 } });
  chat.paste("word ".repeat(20_000));
  await chat.shows("[paste #1");
  chat.press("enter");
  await chat.shows(/does not fit[\s\S]*\[paste #/);
});

test("commands complete, and so do the agents that they take", async () => {
  const chat = await openChat({ on: { go: fleetOf(2) } });
  await chat.send("go");
  await chat.shows("Noted.");
  chat.type("/agents pa");
  await chat.shows("Pause an agent");
  chat.press("tab");
  await eventually(() => typedOn(chat) === "/agents pause");
  chat.type("a");
  await chat.shows(/a2 +running · job w2/);
  chat.press("down", "tab");
  await eventually(() => typedOn(chat) === "/agents pause a2");
  chat.press("enter");
  await chat.shows("a2 (general-purpose: job w2) will pause");
});

test("Enter completes a command's name and runs it, and Esc closes the suggestions", async () => {
  const chat = await openChat();
  chat.type("/cos");
  await chat.shows("Show tokens and cost");
  chat.press("escape");
  await chat.hides("Show tokens and cost");
  chat.press("backspace", "tab");
  await chat.shows("/code plan");
  chat.type("s");
  await chat.hides("/code plan");
  chat.press("enter");
  await chat.shows(/› \/cost\n +Agent/);
});

test("@ completes files, less those that are ignored or denied", async () => {
  const files = { "src/router.ts": "", "rout.log": "", "rout.key": "", ".gitignore": "*.log" };
  const chat = await openChat({ files, settings: { permissions: { deny: ["read_file(*.key)"] } } });
  chat.type("see @rout");
  expect(await chat.shows("src/router.ts")).not.toMatch(/rout\.(log|key)/);
  chat.press("enter");
  await eventually(() => typedOn(chat) === "see @src/router.ts");
  chat.press("enter");
  await chat.told("main", "see @src/router.ts");
});

test("a mistyped command suggests the nearest, and keeps the text", async () => {
  const chat = await openChat();
  await chat.send("/agnets stop a1");
  await chat.shows("Did you mean /agents?");
  expect(typedOn(chat)).toBe("/agnets stop a1");
});

test("? lists the keys at an empty prompt, and is typed anywhere else", async () => {
  const chat = await openChat();
  chat.type("?");
  await chat.shows("Interrupt the main agent");
  await chat.send("why?");
  await chat.told("main", "why?");
});

test("text and Enter in one write are sent, however long, and before the first frame too", async () => {
  const chat = await openChat();
  chat.type(`${"long ".repeat(60)}end\r`);
  await chat.told("main", "long end");
  chat.type("first\r/code plan\r");
  await chat.shows("auto plan");
  await chat.told("main", "first");
  openTerminal(chat.world).type("early bird\r");
  await chat.told("main", "early bird");
});

test("Enter does not run the first of several commands that match", async () => {
  const chat = await openChat();
  chat.type("/h");
  await chat.shows("/help");
  chat.press("enter");
  await eventually(() => typedOn(chat) === "/halt");
  expect(chat.screen()).not.toContain("Nothing was at work");
});
