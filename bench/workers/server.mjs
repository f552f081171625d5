// The model for one map after another. It keeps the time of each item's requests.
import { setTimeout as sleep } from "node:timers/promises";
import { ANSWERS } from "../map/workload.mjs";
import { calling, identify, saying } from "../server/script.mjs";
import { serve } from "../server/wire.mjs";
import { countOf, pathOf, revisionLine } from "./workload.mjs";

/** The parent process sets it before each map. */
let script;
let requests = [];

serve(async ({ body: { messages, stream }, bytes, receivedAt }) => {
  const { agent: part, step } = identify(messages);
  if (typeof part !== "number" || !stream) throw new Error("This request is not part of the workload");
  requests.push({ part, step, bytes, at: receivedAt });
  if (script.latencyMs > 0) await sleep(script.latencyMs);
  if (step >= script.calls.length) return saying(ANSWERS.short(part));
  return calling([{ id: `call_${part}_${step}`, ...callOf(part, step) }]);
});

function callOf(part, step) {
  const kind = script.calls[step];
  const earlier = countOf(kind, script.calls.slice(0, step));
  if (kind === "read") return { name: "read_file", input: { path: pathOf(part + earlier) } };
  const input = { path: pathOf(part), old_text: revisionLine(earlier), new_text: revisionLine(earlier + 1) };
  return { name: "edit_file", input };
}

// Either message takes away the requests so far.
process.on("message", (message) => {
  script = message.script ?? script;
  process.send(requests);
  requests = [];
});
