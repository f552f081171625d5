// A scripted server for one run, on one wire. It sends its parent its URL, and its audit when asked.
import { setTimeout as sleep } from "node:timers/promises";
import { LATENCY_MS } from "../workload.mjs";
import { audit } from "./audit.mjs";
import { identify, replyTo } from "./script.mjs";
import { serve } from "./wire.mjs";
import { WIRES } from "./wires/index.mjs";

const [agentCount, admitted] = process.argv.slice(2, 4).map(Number);
const wire = WIRES[process.argv[4] ?? "chat"];
const requests = [];
let [inFlight, refusals] = [0, 0];

serve(async (request) => {
  if (inFlight >= admitted) {
    refusals++;
    return { retryAfterSeconds: 1 };
  }
  const asker = identify(request.body.messages);
  requests.push({ ...asker, ...request });
  if (asker.agent === undefined) throw new Error("This request is not part of the workload");

  inFlight++;
  await sleep(LATENCY_MS);
  inFlight--;
  return replyTo(asker, agentCount);
}, wire);

// The audit waits for the end of the run, so that it takes no CPU from the contender.
process.on("message", () => process.send({ ...audit(requests, agentCount), refusals }));
