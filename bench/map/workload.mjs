// What the map's measurements, their server and the other contenders agree on. An item is the number of a part.
import { reportDeltas, taskFor } from "../workload.mjs";

export const CONCURRENCY = 64;
export const TASK = taskFor("{{item}}");
export const ITEMS_FILE = "items.txt";
export const ROWS_FILE = "rows.jsonl";

/** The deltas of an item's answer. With "reads", it has first read its files. With "short", it is its only request. */
export const ANSWERS = {
  reads: reportDeltas,
  short: (part) => [`Part ${part} `, "is in order."],
};
