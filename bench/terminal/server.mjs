// The model for the terminal's measurements. Sub-agents stream until the parent process says "finish".
import { setTimeout as sleep } from "node:timers/promises";
import { calling, delegation, identify, MAIN, saying } from "../server/script.mjs";
import { serve } from "../server/wire.mjs";
import { ANSWER, range } from "../workload.mjs";
import { reviewing } from "./review.mjs";
import { AGENT_COUNT, DELTAS_PER_SECOND, section } from "./workload.mjs";

/** How many deltas each open stream has sent, by its part. */
const streams = {};
let longestChat = 0;
let isFinished = false;

const wordsOf = (text) => text.match(/\S+\s*/g);

serve(({ body: { messages } }) => {
  const { agent, step } = identify(messages);
  if (agent === MAIN) return step === 0 ? calling(range(AGENT_COUNT).map(delegation)) : saying([ANSWER]);
  if (agent !== undefined) return { deltas: report(agent), finishReason: "stop" };
  // The reply takes the place of the system prompt in the count.
  longestChat = Math.max(longestChat, messages.length);
  return reviewing(messages);
});

async function* report(part) {
  const startedAt = performance.now();
  streams[part] = 0;
  try {
    for (let number = 1; !isFinished; number++) {
      for (const content of wordsOf(section(number))) {
        yield { content };
        await sleep(Math.max(0, startedAt + (++streams[part] * 1000) / DELTAS_PER_SECOND - performance.now()));
      }
    }
  } finally {
    delete streams[part];
  }
}

process.on("message", (question) => {
  if (question === "finish") isFinished = true;
  process.send({ streams, longestChat });
});
