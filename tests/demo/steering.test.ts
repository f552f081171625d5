import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { temporaryIn } from "../cli/steps.ts";
import { openWorld } from "../support/cli.ts";
import { openTerminal } from "../support/terminal.ts";

const HONEST = "I am a script";

test("the demo answers messages and steers honestly, reports stopped agents, and cleans up when ended", async () => {
  const world = await openWorld();
  const terminal = openTerminal(world, ["demo"], { rows: 40, env: temporaryIn(world.cwd) });
  await terminal.shows("comes back");
  await terminal.send("What is a ferry?");
  await terminal.shows(HONEST);

  terminal.type("1");
  await terminal.shows("Steer a1");
  await terminal.hides(HONEST);
  await terminal.send("Rewrite it in Rust");
  await terminal.shows(HONEST);
  terminal.press("escape");
  await terminal.hides("Steer a1");

  await terminal.send("/agents stop all");
  await terminal.shows("developer: It ended as stopped.");
  expect(terminal.all()).toContain("The tests did not pass");

  terminal.child.kill("SIGHUP");
  await terminal.exited;
  expect(readdirSync(world.cwd)).toEqual([]);
});
