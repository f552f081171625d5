// A scripted chat-completions server for one run. It sends its parent its URL, and its audit when asked.
import { setTimeout as sleep } from "node:timers/promises";
import { LATENCY_MS } from "../workload.mjs";
import { audit } from "./audit.mjs";
import { identify, replyTo } from "./script.mjs";
import { serve } from "./wire.mjs";

const agentCount = Number(process.argv[2]);
const requests = [];

serve(async (request) => {
  const asker = identify(request.body.messages);
  requests.push({ ...asker, ...request });
  if (asker.agent === undefined) throw new Error("This request is not part of the workload");

  await sleep(LATENCY_MS);
  return replyTo(asker, agentCount);
});

// The audit waits for the end of the run, so that it takes no CPU from the contender.
process.on("message", () => process.send(audit(requests, agentCount)));
