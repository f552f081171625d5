// Prints what commands take in a large repository, with and without the sandbox, and the event loop's longest stall.
import { monitorEventLoopDelay } from "node:perf_hooks";
import { openSession, scriptedModel } from "../../dist/index.js";
import { median } from "../statistics.mjs";
import { range } from "../workload.mjs";

const ROUNDS = 9;
let commands = [];
const session = await openSession({
  model: scriptedModel(({ news }) =>
    news.endsWith("Go.")
      ? { calls: commands.map((command) => ({ tool: "run_command", input: { command } })) }
      : "Done.",
  ),
  settings: { permissions: { mode: process.argv[2] }, subagents: { maxConcurrent: 8 } },
});
const outputs = [];
session.subscribe((event) => event.type === "call_ended" && outputs.push(event));

async function time(command, agents = 1) {
  commands = [command];
  const startedAt = performance.now();
  await Promise.all(range(agents).map(async () => (await session.delegate({ task: "Go." })).result));
  return performance.now() - startedAt;
}

async function medianOf(commandFor) {
  const times = [];
  for (const round of range(ROUNDS)) times.push(await time(commandFor(round)));
  return median(times);
}

const firstMs = await time("touch first.txt");
const delay = monitorEventLoopDelay({ resolution: 1 });
delay.enable();
const readingMs = await medianOf(() => "cat first.txt");
const writingMs = await medianOf((round) => `echo ${process.pid} ${round} | tee first.txt`);
const parallelMs = await time("sleep 1; touch first.txt", 8);
const [{ files }] = session.report().agents.slice(-9);
await session.close();
const failed = outputs.find(({ ok }) => !ok);
if (failed || files.length !== 1) throw new Error(failed?.text ?? "A command's change was not seen");
const isSandboxed = outputs.at(-1).text.includes("in the sandbox");
console.log(JSON.stringify({ firstMs, readingMs, writingMs, parallelMs, isSandboxed, stallMs: delay.max / 1e6 }));
