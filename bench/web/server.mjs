// The model for the web app's measurements. Every agent streams until the parent process says "finish".
import { setTimeout as sleep } from "node:timers/promises";
import { calling, delegation, identify, MAIN, saying } from "../server/script.mjs";
import { serve } from "../server/wire.mjs";
import { reviewing } from "../terminal/review.mjs";
import { section } from "../terminal/workload.mjs";
import { range } from "../workload.mjs";
import { AGENT_COUNT, DELTAS_PER_SECOND, stampAt } from "./workload.mjs";

const WORDS = section(1).match(/\S+\s*/g);
let streaming = 0;
let isFinished = false;

const inBackground = (part) => ({ ...delegation(part), input: { ...delegation(part).input, background: true } });

serve(({ body: { messages } }) => {
  const { agent, step } = identify(messages);
  if (agent === undefined) return reviewing(messages);
  if (agent === MAIN && step === 0) return calling(range(AGENT_COUNT).map(inBackground));
  if (isFinished) return saying(["Done."]);
  return { deltas: stream(agent === MAIN ? stampAt : (count) => WORDS[count % WORDS.length]), finishReason: "stop" };
});

async function* stream(wordAt) {
  const startedAt = performance.now();
  streaming++;
  try {
    for (let count = 0; !isFinished; count++) {
      yield { content: wordAt(count) };
      await sleep(Math.max(0, startedAt + ((count + 1) * 1000) / DELTAS_PER_SECOND - performance.now()));
    }
  } finally {
    streaming--;
  }
}

process.on("message", (question) => {
  if (question === "finish") isFinished = true;
  process.send({ streaming });
});
