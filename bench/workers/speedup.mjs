// How much sooner four workers finish than one, when the model is what takes the time.
import { mapInTurn } from "../scale/harness.mjs";
import { check, show } from "../targets.mjs";
import { withCluster } from "./cluster.mjs";
import { runMap } from "./harness.mjs";

// Few slots and long items, since each checkout costs CPU and all the workers share this machine.
const SLOTS = 2;
const CALLS = ["read", "read", "read", "edit"];
const LEAST_SPEEDUP = 3.2;

export async function speedup(scaled) {
  // Whole rounds of all the slots, so that the ideal is 4.
  const count = scaled(2) * 4 * SLOTS;
  const map = { count, calls: CALLS, fileCount: Math.max(100, count + CALLS.length), latencyMs: 2000 };
  const [one, four] = await mapInTurn([1, 4], (workerCount) =>
    withCluster({ workerCount, slots: SLOTS }, async (cluster) => (await runMap(cluster, map)).wallSeconds),
  );
  return [
    check(`Wall time of ${count} items, four workers / one`, four / one, 1 / LEAST_SPEEDUP, 3),
    show("  times as fast", one / four, 2),
    show("  four workers, s", four, 1),
    show("  one worker, s", one, 1),
  ];
}
