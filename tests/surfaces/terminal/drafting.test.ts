// What goes into the prompt besides typed messages: shell lines, images, the user's editor, the history and the clipboard.

import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import sharp from "sharp";
import { expect, test } from "vitest";
import { openChat, typedOn } from "../../support/chat.ts";
import { count } from "../../support/library.ts";
import { eventually } from "../../support/wait.ts";
import { calling } from "../../support/wired.ts";

test("a shell line runs with no request, streams and can be stopped, unless it is an answer or a folded paste", async () => {
  const chat = await openChat({ on: { ask: calling(["ask_user", { question: "Which?" }]) } });
  chat.type("!echo $((6 * 7)); sleep 60");
  await chat.shows("─ Shell");
  chat.press("enter");
  await chat.shows(/ {2}42\n.*Esc stops it/);
  chat.press("escape");
  await chat.shows("✗ cancelled by the user");
  await chat.send("!echo $((7 * 8)); exit 3");
  await chat.shows(/ {2}56\n {2}✗ exit code 3/);
  expect(chat.from("main")).toEqual([]);

  await chat.send("ask");
  expect((await chat.told("main", "ask")).told).toMatch(/> 42[\s\S]*> 56/);
  await chat.shows("Answer to main");
  await chat.send("!false");
  await chat.told("main", "Answer: !false");
  await chat.shows("Noted.");
  chat.paste(`![logo](a)\n${"text\n".repeat(20)}end`);
  await chat.shows("[paste #1");
  chat.press("enter");
  await chat.told("main", "![logo](a)\ntext");
});

test("images come from a drop and the clipboard, outlast a refusal and show in the chat, and /copy copies", async () => {
  const chat = await openChat({
    on: { read: calling(["read_file", { path: "a b.png" }]) },
    files: {
      "bad.png": "junk",
      "bin/xclip": '#!/bin/sh\ncase "$*" in *-o) cat clip.png;; *) cat > copied;; esac',
    },
    terminal: { env: { DISPLAY: ":none", PATH: `bin:${process.env.PATH}` } },
  });
  const at = (name: string) => join(chat.world.cwd, name);
  const draw = (name: string, width: number) =>
    sharp({ create: { width, height: 20, channels: 3, background: "red" } }).toFile(at(name));
  chmodSync(at("bin/xclip"), 0o755);
  chat.press("ctrl+v");
  await chat.shows("The clipboard has no image");
  await Promise.all([draw("a b.png", 30), draw("clip.png", 40)]);
  chat.press("ctrl+v");
  await chat.shows("Attached: [clipboard.png]");
  chat.press("enter");
  await chat.shows(/\[clipboard.png\] 40×20\s+● Noted/);

  const path = at("a b.png");
  chat.paste(`'${path}' ${path.replaceAll(" ", "\\ ")}\n${pathToFileURL(path)} "${at("bad.png")}" `);
  await chat.send("look");
  await chat.shows(/bad.png cannot be read[\s\S]*Attached: (\[a b.png\] ){3}\[bad.png\][\s\S]*› look/);
  chat.press("home", "backspace", "enter");
  await chat.shows(/› look(\n {2}\[a b.png\] 30×20){3}\s+● Noted/);
  await chat.send("read");
  await chat.shows(/● Read a b.png\n {2}\[a b.png\] 30×20\s+● Noted/);
  expect(chat.screen()).not.toContain("Attached");

  await chat.send("/copy");
  await chat.shows("Copied 6 characters to the clipboard.");
  expect(chat.world.read("copied")).toBe("Noted.");
  expect(chat.seen.bytes).toContain(`\x1b]52;c;${btoa("Noted.")}\x07`);
});

test("Ctrl+G edits the draft, Ctrl+R finds a refused command, and Ctrl+O shows the reasoning", async () => {
  const chat = await openChat({
    on: { think: { reasoning: "FIRST-THOUGHT\n\nLAST-THOUGHT", text: "One.\n\nTwo.\n\nAnd then the end.", gapMs: 30 } },
    files: {
      "my editor": `echo EDITING; read word; [ "$word" = fail ] && exit 3
        # As when a Ctrl+C reaches Flotilla only after the editor has gone.
        [ "$word" = late ] && { (while kill -0 $$ 2>&-; do sleep 0.05; done; kill -INT 0; touch signalled) & exit 4; }
        echo " $word" >> "$2"`,
    },
    terminal: { env: { VISUAL: "sh 'my editor' --wait", EDITOR: "false" } },
  });
  await chat.send("/agents stop a9");
  await chat.shows("No sub-agent is called");
  expect(typedOn(chat)).toBe("");

  chat.type("now");
  for (const [index, [keys, outcome]] of [
    ["fail\r", "exit code 3. The draft"],
    ["\x03", "ended by SIGINT"],
    ["late\r", "exit code 4. The draft"],
    ["think\r", "› now think"],
  ].entries()) {
    if (keys === "think\r") await eventually(() => existsSync(join(chat.world.cwd, "signalled")));
    chat.press("ctrl+g");
    await eventually(() => count(chat.seen.bytes, "EDITING") > index);
    chat.type(keys);
    await chat.shows(outcome);
  }
  chat.press("enter", "ctrl+o");
  const detail = await chat.shows("the end.");
  expect(detail).toMatch(/FIRST-THOUGHT\s+LAST-THOUGHT\s+● One/);
  expect(count(detail, "FIRST-THOUGHT")).toBe(1);

  chat.press("ctrl+o", "ctrl+r");
  await chat.shows("❯ now think");
  await chat.send("stop a");
  await eventually(() => typedOn(chat) === "/agents stop a9");
});
