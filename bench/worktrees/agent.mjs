// One agent changes a file in a worktree. Prints how long that took, and the event loop's longest stall meanwhile.
import { monitorEventLoopDelay } from "node:perf_hooks";
import { openSession, scriptedModel } from "../../dist/index.js";

const input = { path: `notes/${process.pid}.txt`, content: "new\n" };
const session = await openSession({
  model: scriptedModel(({ step }) => (step === 0 ? { calls: [{ tool: "create_file", input }] } : "Done.")),
});
// The first run of a process compiles the tools' schemas.
await (await session.delegate({ task: "Warm up.", agent: "explore" })).result;
const delay = monitorEventLoopDelay({ resolution: 1 });
delay.enable();
const startedAt = performance.now();
const { status, reason } = await (await session.delegate({ task: "Add a note.", isolation: "worktree" })).result;
const ms = performance.now() - startedAt;
await session.close();
if (status !== "completed") throw new Error(reason);
console.log(JSON.stringify({ ms, stallMs: delay.max / 1e6 }));
