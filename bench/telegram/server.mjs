// The model for the bot's measurements: a fleet that ends within seconds, and one more agent that never does.
import { setTimeout as sleep } from "node:timers/promises";
import { calling, delegation, identify, MAIN, saying } from "../server/script.mjs";
import { serve } from "../server/wire.mjs";
import { range } from "../workload.mjs";

const AGENT_COUNT = Number(process.argv[2]);
const SPREAD_MS = 3000;
let haltedAt;

serve(async ({ body: { messages } }) => {
  const { agent, step } = identify(messages);
  if (agent === MAIN) return step === 0 ? calling(range(AGENT_COUNT + 1).map(delegation)) : saying(["Done."]);
  if (agent === range(AGENT_COUNT + 1).at(-1)) return { deltas: endless(), finishReason: "stop" };
  await sleep((SPREAD_MS * agent) / AGENT_COUNT);
  return saying([`Part ${agent} is in order. `.repeat(40)]);
});

async function* endless() {
  try {
    for (;;) yield await sleep(5, { content: "." });
  } finally {
    haltedAt = Date.now();
  }
}

process.on("message", () => process.send({ haltedAt }));
