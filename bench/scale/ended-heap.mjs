// Runs N sub-agents to their end. Prints the heap that each leaves behind, and whether a resumed one has its conversation.
import { setTimeout as sleep } from "node:timers/promises";
import { openSession } from "../../dist/index.js";
import { range, taskFor } from "../workload.mjs";
import { CONCURRENCY, reportOf, writeInputs } from "./workload.mjs";

const LINES_IN_20_KIB = 320;
// These pay for compiled code and fill any cache of a fixed size.
const WARM_UP = 200;
const count = Number(process.argv[2]);

writeInputs(".", WARM_UP + count, LINES_IN_20_KIB);
const session = await openSession();
let next = 0;
let firstRef;

async function runUpTo(end) {
  async function runInTurn() {
    while (next < end) {
      const part = next++;
      const agent = await session.delegate({ task: taskFor(part) });
      if (part === 0) firstRef = agent.ref;
      const { result, reason } = await agent.result;
      if (result !== reportOf(part, 1)) throw new Error(`Part ${part} ended with: ${reason ?? result}`);
    }
  }
  await Promise.all(range(CONCURRENCY).map(runInTurn));
}

async function heapBytes() {
  // Buffers are freed a moment after the collection that finds them.
  for (const _ of range(3)) await sleep(100).then(() => globalThis.gc());
  const { heapUsed, external } = process.memoryUsage();
  return heapUsed + external;
}

await runUpTo(WARM_UP);
const before = await heapBytes();
await runUpTo(WARM_UP + count);
const bytesEach = ((await heapBytes()) - before) / count;
const { result } = await (await session.delegate({ resume: firstRef, task: "Report again." })).result;
await session.close();
console.log(JSON.stringify({ bytesEach, remembers: result === reportOf(0, 2) }));
