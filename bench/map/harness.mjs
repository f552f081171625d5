// One map, with a fresh server, workspace and home, and the check of its rows.
import { createReadStream, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { runCli } from "../scale/harness.mjs";
import { withServer } from "../scratch.mjs";
import { createWorld, LOCAL } from "../terminal/world.mjs";
import { FILES_PER_AGENT, range, writeWorkspace } from "../workload.mjs";
import { ANSWERS, CONCURRENCY, ITEMS_FILE, ROWS_FILE, TASK } from "./workload.mjs";

const POLL_MS = 50;
const STALL_MS = 30_000;

export const START = ["map", "--items", ITEMS_FILE, "--out", ROWS_FILE, TASK];

/** `workload` is a key of `ANSWERS`. */
export const withMap = ({ count, workload = "short", latencyMs = 0 }, work) =>
  withServer(
    new URL("server.mjs", import.meta.url),
    (setup) => {
      const world = createWorld(setup, LOCAL, { subagents: { maxConcurrent: CONCURRENCY, maxPerTurn: count } });
      writeFileSync(join(world.cwd, ITEMS_FILE), `${range(count).join("\n")}\n`);
      if (workload === "reads") writeWorkspace(world.cwd, count);
      return work({ ...setup, world, count, workload });
    },
    [workload, latencyMs],
  );

/** Runs the map to its end, and rejects unless it did all the work once. */
export async function runMap(setup, args = START, options = {}) {
  const run = await runCli(setup, args, options);
  await checkWork(setup);
  return run;
}

/** `repeats` is how many requests may have been made twice. */
export async function checkWork({ server, world, count, workload }, { rowsFile = ROWS_FILE, repeats = 0 } = {}) {
  const { requests, partsRead } = await server.ask({});
  const expected = workload === "reads" ? count * (FILES_PER_AGENT + 1) : count;
  if (requests < expected || requests > expected + repeats)
    throw new Error(`The map made ${requests} requests instead of ${expected}`);
  if (workload === "reads" && partsRead !== count) throw new Error(`The map read ${partsRead} of ${count} parts`);
  await checkRows(resolve(world.cwd, rowsFile), count, ANSWERS[workload]);
}

/** Rejects unless every item has its row, in order, completed and with its own answer. */
export async function checkRows(file, count, answerTo) {
  let part = 0;
  for await (const line of createInterface({ input: createReadStream(file) })) {
    const { index, item, status, result } = JSON.parse(line);
    const isAnswer = result?.trim() === answerTo(part).join("").trim();
    if (index !== part || item !== String(part) || status !== "completed" || !isAnswer)
      throw new Error(`Row ${part} is wrong: ${line}`);
    part++;
  }
  if (part !== count) throw new Error(`The map wrote ${part} of ${count} rows`);
}

/** Waits until `isReached` holds of what the server knows, for as long as the map moves on. */
export async function until(server, isReached) {
  for (let [requests, movedAt] = [0, Date.now()]; Date.now() - movedAt < STALL_MS; await sleep(POLL_MS)) {
    const progress = await server.ask({});
    if (isReached(progress)) return;
    if (progress.requests > requests) [requests, movedAt] = [progress.requests, Date.now()];
  }
  throw new Error("The map stalled");
}

export const untilPart = (server, part) => until(server, ({ latestPart }) => latestPart >= part);
