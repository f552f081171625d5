// What one reply with very many calls costs.
import { createInterface } from "node:readline";
import { check, show } from "../targets.mjs";
import { PROMPT } from "../workload.mjs";
import { checkGrowth, formatCount, mapInTurn, runCli, runWorkload, withWorkload } from "./harness.mjs";

const nodeFlags = ["--max-old-space-size=1536"];
const PAST_THE_LIMIT = 20_000;

const growth = (workload, label, callsPerPart) => async (scaled) => {
  const parts = [600, 6000].map((calls) => scaled(calls / callsPerPart));
  const runs = await mapInTurn(parts, (count) =>
    withWorkload(workload, count, (setup) => runWorkload(setup, { nodeFlags })),
  );
  const sizes = parts.map((count) => count * callsPerPart);
  const cpu = runs.map((run) => run.cpuSeconds);
  return [
    ...checkGrowth(`CPU of ${label} in one reply`, sizes, cpu, { limit: 11, unit: "s", digits: 2 }),
    show(`  peak memory with ${formatCount(sizes[1])}, MiB`, runs[1].peakMiB, 0),
  ];
};

async function rejectAnyCall(stdout) {
  for await (const line of createInterface({ input: stdout }))
    if (JSON.parse(line).type === "call_started")
      throw new Error(`Flotilla started a call of a reply that has ${formatCount(PAST_THE_LIMIT)}`);
}

const refusal = () =>
  withWorkload("reads", PAST_THE_LIMIT, async (setup) => {
    // The refusal may go to the model, or fail the run.
    const options = { nodeFlags, read: rejectAnyCall, exitCodes: [0, 1] };
    const { wallSeconds } = await runCli(setup, ["-p", PROMPT, "--json"], options);
    const { requests, partsRead } = await setup.server.ask("progress");
    if (requests === 0) throw new Error("Flotilla ended before its first request");
    return [
      check(`Calls run of a reply that has ${formatCount(PAST_THE_LIMIT)}`, partsRead, 0, 0),
      show("  the whole run, s", wallSeconds, 2),
    ];
  });

export const calls = [growth("reads", "reads", 1), growth("writes-and-reads", "writes and reads", 2), refusal];
