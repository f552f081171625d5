// The model for the terminal's measurements. Sub-agents stream until the parent process says "finish".
import { setTimeout as sleep } from "node:timers/promises";
import { calling, delegation, identify, MAIN, saying, textFrom } from "../server/script.mjs";
import { serve } from "../server/wire.mjs";
import { ANSWER, range } from "../workload.mjs";
import {
  AGENT_COUNT,
  answerFor,
  CALLS_PER_TURN,
  DELTAS_PER_SECOND,
  notePath,
  section,
  turnNamedIn,
} from "./workload.mjs";

/** How many deltas each open stream has sent, by its part. */
const streams = {};
let longestChat = 0;
let isFinished = false;

const wordsOf = (text) => text.match(/\S+\s*/g);

serve(({ body: { messages } }) => {
  const { agent, step } = identify(messages);
  if (agent === MAIN) return step === 0 ? calling(range(AGENT_COUNT).map(delegation)) : saying([ANSWER]);
  return agent === undefined ? reviewing(messages) : { deltas: report(agent), finishReason: "stop" };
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

function reviewing(messages) {
  const thisTurn = messages.slice(messages.findLastIndex(({ role }) => role === "user"));
  const turn = turnNamedIn(textFrom("user", thisTurn));
  if (turn === undefined) throw new Error("This request is not part of the workload");
  // The reply takes the place of the system prompt in the count.
  longestChat = Math.max(longestChat, messages.length);

  const call = thisTurn.filter(({ role }) => role === "tool").length;
  const text = section(messages.length);
  if (call === CALLS_PER_TURN) return saying([text, answerFor(turn)]);
  const reply = calling([{ id: `call_${turn}_${call}`, name: "read_file", input: { path: notePath(call) } }]);
  return { ...reply, deltas: [{ content: text }, ...reply.deltas] };
}

process.on("message", (question) => {
  if (question === "finish") isFinished = true;
  process.send({ streams, longestChat });
});
