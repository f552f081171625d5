import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { quit, temporaryIn } from "../cli/steps.ts";
import { openWorld } from "../support/cli.ts";
import { openTerminal } from "../support/terminal.ts";
import { eventually } from "../support/wait.ts";

test("the demo plays to its end with no key press, and leaves nothing behind", async () => {
  const world = await openWorld({ env: { SUBAGENTS_ENABLED: "false" } });
  const temporary = join(world.home, "..", "tmp");
  mkdirSync(temporary);
  const before = readdirSync(world.home, { recursive: true });
  const terminal = openTerminal(world, ["demo"], { speed: 8, env: temporaryIn(temporary) });
  await eventually(() => terminal.screen().includes("connects a real model"), 50_000);

  expect(terminal.seen.bytes).toContain("+ 2 more");
  const page = terminal.all();
  for (const text of ["is scripted", '+ export const VERSION = "1.1.0"', "✓ a child of 12", "The tests pass"])
    expect(page).toContain(text);
  expect(page.match(/✓ a\d completed/g)).toHaveLength(5);
  expect(page).toMatch(/◐ m1 incomplete.*\n {2}236 completed, 4 failed/);
  expect(page).not.toMatch(/did not|Your message/);
  const [folder] = readdirSync(temporary).filter((name) => name.startsWith("flotilla-demo-"));
  expect(readFileSync(join(temporary, folder, "ferry/src/fares.js"), "utf8")).toContain("age <= 12");

  await terminal.send("/map retry m1");
  await terminal.shows("Every comment has its topic");

  expect(await quit(terminal)).toBe(0);
  expect([readdirSync(temporary), readdirSync(world.cwd), world.server.requests]).toEqual([[], [], []]);
  expect(readdirSync(world.home, { recursive: true })).toEqual(before);
});
