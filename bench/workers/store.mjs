// What passes through the store: the workspace, and the checkpoints of an edit.
import { readFileSync } from "node:fs";
import { checkGrowth, formatCount, mapInTurn } from "../scale/harness.mjs";
import { median } from "../statistics.mjs";
import { check, show } from "../targets.mjs";
import { withCluster } from "./cluster.mjs";
import { runMap } from "./harness.mjs";
import { CALLS } from "./workload.mjs";

const FILES = { small: 10, large: 1000 };
/** Only the workspace is this large. */
const WORKSPACE_BYTES = 1e6;
const EDITS = Array(5).fill("edit");
const MOST_GROWTH = 1.25;

const accessesIn = ({ storeLog }) => readFileSync(storeLog, "utf8").trim().split("\n").map(JSON.parse);
const bytesOf = (accesses) => accesses.reduce((sum, { bytes }) => sum + bytes, 0);

export const transfers = (scaled) =>
  withCluster({ workerCount: 4, slots: 2, isProbed: true }, async (cluster) => {
    // At least twice the slots, so that every worker has several items.
    const count = Math.max(16, scaled(32));
    await runMap(cluster, { count, calls: CALLS.edit, fileCount: FILES.large, latencyMs: 200 });
    const accesses = accessesIn(cluster);
    const [writes, reads] = ["write", "read"].map((kind) => accesses.filter((each) => each.kind === kind));
    const [uploads, fetches] = [writes, reads].map((some) => some.filter(({ bytes }) => bytes >= WORKSPACE_BYTES));
    const byWorker = cluster.workers.map(({ pid }) => fetches.filter((each) => each.pid === pid).length);
    if (uploads.length === 0 || byWorker.includes(0))
      throw new Error("The probe did not see the workspace go to the store and to every worker");
    return [
      check(`Uploads of a workspace of ${formatCount(FILES.large)} files, for ${count} items`, uploads.length, 1, 0),
      check("  most fetches by one of four workers", Math.max(...byWorker), 1, 0),
      show("  its size in the store, MB", uploads[0].bytes / 1e6, 2),
      show("  all other writes, bytes an item", (bytesOf(writes) - bytesOf(uploads)) / count, 0),
      show("  all other reads, bytes an item", (bytesOf(reads) - bytesOf(fetches)) / count, 0),
    ];
  });

export const checkpoints = (scaled) =>
  withCluster({ workerCount: 1, slots: 1, isProbed: true }, async (cluster) => {
    const short = ["read", ...EDITS];
    const long = [...short, ...Array(Math.min(scaled(200), FILES.large - 1)).fill("read"), ...EDITS];
    const maps = [
      { fileCount: FILES.small, calls: short },
      { fileCount: FILES.large, calls: long },
    ];
    const [inSmall, inLarge] = await mapInTurn(maps, async (map) => {
      const { requests } = await runMap(cluster, { ...map, count: 1, flags: ["--max-steps", "2000"] });
      return editsOf(cluster, map.calls, requests);
    });
    const [early, late] = [inLarge.slice(0, EDITS.length), inLarge.slice(EDITS.length)];
    const stored = (edits) => median(edits.map(({ storedBytes }) => storedBytes));
    const options = { limit: MOST_GROWTH, unit: "bytes", digits: 0 };
    return [
      ...checkGrowth("Stored for an edit, by files", Object.values(FILES), [inSmall, early].map(stored), options),
      ...checkGrowth("Stored for an edit, by steps", [short.length, long.length], [early, late].map(stored), options),
      show("  the request of the last edit, bytes", late.at(-1).requestBytes, 0),
    ];
  });

/** A step's checkpoints are all that the worker writes between its request and the next. */
function editsOf(cluster, calls, requests) {
  const writes = accessesIn(cluster).filter(({ kind, pid }) => kind === "write" && pid === cluster.workers[0].pid);
  return calls.flatMap((kind, step) => {
    if (kind !== "edit") return [];
    const storedBytes = bytesOf(writes.filter(({ at }) => at > requests[step].at && at <= requests[step + 1].at));
    if (storedBytes === 0) throw new Error("The probe saw no checkpoint of an edit");
    return { storedBytes, requestBytes: requests[step].bytes };
  });
}
