import { expect, test } from "vitest";
import { openWorld } from "../support/cli.ts";
import { openTerminal } from "../support/terminal.ts";

test("a message is answered, and Ctrl+D leaves", async () => {
  const terminal = openTerminal(await openWorld({ scripts: { main: [{ text: "Hello **there**." }] } }));
  await terminal.shows("local/big");
  await terminal.send("hi");
  await terminal.shows("● Hello there.");
  terminal.press("ctrl+d");
  expect(await terminal.exited).toBe(0);
});
