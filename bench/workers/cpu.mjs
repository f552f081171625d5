// The CPU time of one item, on a worker and in the starter's own process.
import { mapInTurn } from "../scale/harness.mjs";
import { show } from "../targets.mjs";
import { withCluster, withoutCluster } from "./cluster.mjs";
import { runMap } from "./harness.mjs";
import { CALLS } from "./workload.mjs";

const SLOTS = 16;

export const cpu = [
  (scaled) => compare("an answer item", [200, 1200].map(scaled), { calls: CALLS.answer }),
  (scaled) => {
    const sizes = [20, 100].map(scaled);
    const map = { calls: CALLS.edit, fileCount: Math.max(100, sizes[1]) };
    return compare("an item that edits", sizes, map, ["--isolation", "worktree"]);
  },
];

async function compare(label, sizes, map, localFlags = []) {
  const flags = ["--concurrency", String(SLOTS), ...localFlags];
  const local = await withoutCluster((machine) => costOfItem(machine, sizes, { ...map, flags }));
  const remote = await withCluster({ workerCount: 1, slots: SLOTS }, async (cluster) => {
    // The worker outlives a map, so its start-up would fall on the first alone.
    await runMap(cluster, { ...map, count: sizes[0] });
    return costOfItem(cluster, sizes, map);
  });
  return [
    show(`CPU of ${label}, remote / local`, (remote.starter + remote.workers + remote.temporal) / local.starter, 1),
    show("  local, ms", local.starter, 1),
    show("  the starter, ms", remote.starter, 1),
    show("  the worker, ms", remote.workers, 1),
    show("  Temporal, ms", remote.temporal, 1),
  ];
}

/** The difference between two lengths leaves out start-up. */
async function costOfItem(cluster, sizes, map) {
  const [small, large] = await mapInTurn(sizes, async (count) => (await runMap(cluster, { ...map, count })).cpuMs);
  return Object.fromEntries(
    Object.keys(large).map((name) => [name, (large[name] - small[name]) / (sizes[1] - sizes[0])]),
  );
}
