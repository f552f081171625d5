// What many sub-agents cost: while they queue, while they wait for one claim, and after they have ended.
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { check } from "../targets.mjs";
import { checkGrowth, formatCount, mapInTurn, runWorkload, withWorkload } from "./harness.mjs";

const QUEUES = {
  background: "background sub-agents",
  foreground: "sub-agents that are waited for",
  "own-paths": "sub-agents with a claim each",
  "same-paths": "sub-agents in line for one claim",
};

export const queue = Object.entries(QUEUES).map(([workload, label]) => async (scaled) => {
  const sizes = [300, 3000].map(scaled);
  const runs = await mapInTurn(sizes, (size) => withWorkload(workload, size, runWorkload));
  const cpu = runs.map((run) => run.cpuSeconds);
  return [
    ...checkGrowth(`CPU of ${label}`, sizes, cpu, { limit: 11, unit: "s", digits: 2 }),
    check(`  peak memory with ${formatCount(sizes[1])}, MiB`, runs[1].peakMiB, 300, 0),
  ];
});

export async function claim(scaled) {
  const sizes = [20, 200].map(scaled);
  const events = await mapInTurn(sizes, (size) =>
    withWorkload("same-paths", size, async (setup) => {
      await runWorkload(setup);
      return countEvents(setup.world.env.HOME);
    }),
  );
  return checkGrowth("Stored events of sub-agents with one claim", sizes, events, {
    limit: 11,
    unit: "events",
    digits: 0,
  });
}

function countEvents(home) {
  const journal = readdirSync(home, { recursive: true }).find((path) => path.endsWith("journal.db"));
  const database = new DatabaseSync(join(home, journal), { readOnly: true });
  try {
    return database.prepare("SELECT count(*) AS events FROM events").get().events;
  } finally {
    database.close();
  }
}

export const ended = (scaled) =>
  withWorkload("none", 0, ({ world }) => {
    const args = ["--expose-gc", join(import.meta.dirname, "ended-heap.mjs"), scaled(1000)];
    const { bytesEach, remembers } = JSON.parse(execFileSync(process.execPath, args, world));
    return [
      check("Heap kept for an ended agent that read 20 KiB, KiB", bytesEach / 1024, 8, 1),
      check("  resumed agents that lost their conversation", remembers ? 0 : 1, 0, 0),
    ];
  });
