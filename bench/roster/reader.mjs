// Reads one page in a fresh process, and prints how long that took and the longest stall of the event loop.
import { monitorEventLoopDelay } from "node:perf_hooks";
import { openSession, scriptedModel } from "../../dist/index.js";

const url = process.argv[2];
const model = scriptedModel(({ step }) => (step === 0 ? { calls: [{ tool: "fetch_url", input: { url } }] } : "Done."));
const session = await openSession({ model: { model }, settings: { fetch: { allowHosts: ["127.0.0.1"] } } });
const delays = monitorEventLoopDelay({ resolution: 1 });
let startedAt;
let result;
session.subscribe((event) => {
  if (event.type === "call_ended") result = event.text;
  if (event.type === "call_started") startedAt = performance.now();
});
delays.enable();
await new Promise((resolve) => setTimeout(resolve, 10));
await session.send("Read it.");
const figures = { readMs: performance.now() - startedAt, stallMs: delays.max / 1e6 };
await session.close();
if (!result?.includes("## Option 1\n")) throw new Error(`The page was not read: ${result}`);
console.log(JSON.stringify(figures));
