// A long map against Temporal's limits, and whether memory grows with it.
import { setTimeout as sleep } from "node:timers/promises";
import { checkGrowth, formatCount, mapInTurn } from "../scale/harness.mjs";
import { check, show } from "../targets.mjs";
import { withCluster } from "./cluster.mjs";
import { runMap } from "./harness.mjs";
import { peakMiB } from "./processes.mjs";
import { CALLS } from "./workload.mjs";

const HISTORY_LIMIT = { events: 51_200, megabytes: 50 };
/** An activity is scheduled, started and completed. */
const EVENTS_AN_ITEM = 3;
const LISTING_MS = 30_000;

export async function long(scaled) {
  const sizes = [3000, 10_000].map(scaled);
  const runs = await mapInTurn(sizes, runOf);
  const { histories, wallSeconds } = runs[1];
  const longest = (unit) => Math.max(...histories.map((each) => each[unit]));
  const memory = (label, figure) =>
    checkGrowth(label, sizes, runs.map(figure), { limit: 1.25, unit: "MiB", digits: 0 });
  return [
    check(`Longest history of ${formatCount(sizes[1])} items, events`, longest("events"), HISTORY_LIMIT.events, 0),
    check("  MB", longest("megabytes"), HISTORY_LIMIT.megabytes, 2),
    show("  times that it continued as new", histories.length - 1, 0),
    show("  items a second", sizes[1] / wallSeconds, 0),
    ...memory("Peak memory of the starter", (run) => run.peakMiB),
    ...memory("Peak memory of a worker", (run) => run.workerMiB),
  ];
}

const runOf = (count) =>
  withCluster({ workerCount: 2, slots: 32 }, async (cluster) => ({
    ...(await runMap(cluster, { count, calls: CALLS.answer })),
    workerMiB: Math.max(...cluster.workers.map(({ pid }) => peakMiB(pid))),
    histories: await historiesOf(cluster.temporal, count),
  }));

/** Temporal's list lags, and gives a history's size only once it has closed. */
async function historiesOf(temporal, count) {
  for (const deadline = Date.now() + LISTING_MS; Date.now() < deadline; await sleep(500)) {
    const listed = await temporal.cli("workflow", "list");
    const histories = listed.map((each) => ({
      events: Number(each.historyLength),
      megabytes: each.historySizeBytes / 1e6,
    }));
    const hasEnded = listed.some(({ status }) => status.endsWith("_COMPLETED"));
    if (hasEnded && histories.reduce((sum, { events }) => sum + events, 0) >= count * EVENTS_AN_ITEM) return histories;
  }
  throw new Error("Temporal does not list the map's histories as complete");
}
