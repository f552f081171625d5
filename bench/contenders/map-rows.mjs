// A map as a program would write it by hand: a function over the items, under p-limit.
import { readFileSync, writeFileSync } from "node:fs";
import pLimit from "p-limit";
import { CONCURRENCY, ITEMS_FILE, ROWS_FILE } from "../map/workload.mjs";
import { taskFor } from "../workload.mjs";

export async function mapRows(runTask) {
  const items = readFileSync(ITEMS_FILE, "utf8").trim().split("\n");
  const rows = await pLimit(CONCURRENCY).map(items, async (item, index) =>
    JSON.stringify({ index, item, status: "completed", result: await runTask(taskFor(item)) }),
  );
  writeFileSync(ROWS_FILE, `${rows.join("\n")}\n`);
}
