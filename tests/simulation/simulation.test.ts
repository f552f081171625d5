import { expect, test } from "vitest";
import { simulate } from "./launch.mjs";

// A run that hangs is caught in virtual time, so real time only has to outlast a crowded machine.
const PATIENCE_MS = 600_000;

test("the five promises hold whatever goes wrong", { timeout: PATIENCE_MS }, async () => {
  const { passed, output } = await simulate({ count: 60 });

  expect(passed, output).toBe(true);
  const faults = ["crashed", "rate limit", "stall", "outage", "ended by an outage", "probed", "clock_jumped"];
  const maps = ["map_created", "item cut short", "item retried", "consent asked"];
  for (const topic of [...faults, ...maps, "depth 2", "file_replaced", "incomplete", "paused"])
    expect(output).toContain(`${topic}: `);
});

test("a seed plays out the same way alone as after others", { timeout: PATIENCE_MS }, async () => {
  const historyIn = ({ output }: { output: string }) => output.slice(0, output.search(/^\d+ passed/m));
  const alone = historyIn(await simulate({ first: 6, count: 1, traces: true }));
  const afterOthers = historyIn(await simulate({ first: 4, count: 3, traces: true }));

  expect(alone).toContain("item_ended");
  expect(afterOthers.slice(-alone.length)).toBe(alone);
});
