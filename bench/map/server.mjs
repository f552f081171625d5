// The model for one map. A main agent starts the map, and then streams words that carry the time, if it is to.
import { setTimeout as sleep } from "node:timers/promises";
import { calling, identify, MAIN, replyTo, saying, textFrom } from "../server/script.mjs";
import { serve } from "../server/wire.mjs";
import { DELTAS_PER_SECOND, stampAt } from "../web/workload.mjs";
import { ANSWER, FILES_PER_AGENT, fileLines, range } from "../workload.mjs";
import { ANSWERS, ITEMS_FILE, TASK } from "./workload.mjs";

const [workload, latencyMs] = [process.argv[2], Number(process.argv[3])];
const START = { id: "call_map", name: "map_task", input: { task: TASK, items_file: ITEMS_FILE } };
/** What each item's tools sent back, by part. */
const seen = new Map();
let [requests, latestPart, isReported] = [0, -1, false];
/**
 * The parent process sets these. Requests for parts from `heldFrom` on are never answered, and `stamps` is "later",
 * "on" or "off".
 */
const control = { firstRequestAt: null, heldFrom: null, stamps: "off" };

serve(async ({ body: { messages, stream }, receivedAt }) => {
  const { agent, step } = identify(messages);
  if (agent === undefined || !stream) throw new Error("This request is not part of the workload");
  isReported ||= agent === MAIN && step > 1;
  if (agent === MAIN) return step === 0 ? calling([START]) : { deltas: stamps(), finishReason: "stop" };
  requests++;
  latestPart = Math.max(latestPart, agent);
  control.firstRequestAt ??= receivedAt;
  if (agent >= (control.heldFrom ?? Infinity)) return new Promise(() => {});
  if (latencyMs > 0) await sleep(latencyMs);
  if (workload === "reads" && step < FILES_PER_AGENT) return replyTo({ agent, step });
  if (workload === "reads") seen.set(agent, textFrom("tool", messages));
  return saying(ANSWERS[workload](agent));
});

async function* stamps() {
  while (control.stamps === "later") await sleep(20);
  const startedAt = performance.now();
  for (let count = 0; control.stamps === "on"; count++) {
    yield { content: stampAt(count) };
    await sleep(Math.max(0, startedAt + ((count + 1) * 1000) / DELTAS_PER_SECOND - performance.now()));
  }
  yield { content: ANSWER };
}

// Line by line, because a contender may number the lines.
const isComplete = ([part, text]) =>
  range(FILES_PER_AGENT).every((file) => fileLines(part, file).every((line) => text.includes(line)));

process.on("message", (change) => {
  Object.assign(control, change);
  process.send({ ...control, requests, latestPart, isReported, partsRead: [...seen].filter(isComplete).length });
});
