// The CPU that a chat uses once its work has ended.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

/** Finished rows stay on the fleet list for a second. */
const SETTLE_MS = 1500;
const IDLE_MS = 5000;
const PROBE_MS = 200;

export function idleMeter(scratch) {
  const file = join(scratch, "cpu.txt");
  return {
    nodeArgs: ["--import", new URL(`cpu-probe.mjs?${new URLSearchParams({ file })}`, import.meta.url).href],
    /** In percent of one core. */
    async measure(chat) {
      for (const wait of [SETTLE_MS, IDLE_MS]) {
        await sleep(wait);
        chat.signal("SIGUSR2");
      }
      await sleep(PROBE_MS);
      const [before, after] = readFileSync(file, "utf8").trim().split("\n").map(Number);
      if (after === undefined) throw new Error("The idle chat did not report its CPU time");
      return ((after - before) / 1000 / IDLE_MS) * 100;
    },
  };
}
