// What a reader of --json that falls far behind costs in memory.
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { check, show } from "../targets.mjs";
import { ANSWER } from "../workload.mjs";
import { runWorkload, withWorkload } from "./harness.mjs";
import { LONG_TEXT, reportOf } from "./workload.mjs";

const QUIET_MS = 5000;
/** Their number does not depend on timing. Deltas are coalesced, so their text is counted instead. */
const COUNTED = ["session", "run_started", "replied", "call_started", "call_ended", "run_ended", "result"];

export async function reader(scaled) {
  const agents = scaled(200);
  const run = (wait) =>
    withWorkload("long-text", agents, (setup) =>
      runWorkload(setup, { flags: ["--json"], read: (stdout) => wait(setup.server).then(() => tally(stdout)) }),
    );
  const prompt = await run(async () => {});
  const late = await run(untilQuiet);
  const lost = COUNTED.reduce((sum, type) => sum + Math.abs(prompt.output.lines[type] - late.output.lines[type]), 0);
  return [
    check("Peak memory with a late reader of --json / a prompt one", late.peakMiB / prompt.peakMiB, 1.3, 2),
    show("  late, MiB", late.peakMiB, 0),
    show("  prompt, MiB", prompt.peakMiB, 0),
    show("  output, MiB", late.output.characters / 2 ** 20, 0),
    check("  lines lost", lost, 0, 0),
    check("  characters of deltas lost", Math.abs(streamedBy(agents) - late.output.streamed), 0, 0),
  ];
}

/** The requests stop when the work is done, or when Flotilla waits for its reader. */
async function untilQuiet(server) {
  for (let before = -1; ; await sleep(QUIET_MS)) {
    const { requests } = await server.ask("progress");
    if (requests === before) return;
    before = requests;
  }
}

function streamedBy(agents) {
  let characters = ANSWER.length + agents * LONG_TEXT.deltas * LONG_TEXT.charactersEach;
  for (let part = 0; part < agents; part++) characters += reportOf(part, 1).length;
  return characters;
}

async function tally(stdout) {
  const totals = { lines: Object.fromEntries(COUNTED.map((type) => [type, 0])), characters: 0, streamed: 0 };
  for await (const line of createInterface({ input: stdout })) {
    const { type, text } = JSON.parse(line);
    totals.characters += line.length + 1;
    if (type in totals.lines) totals.lines[type]++;
    if (type === "text_delta") totals.streamed += text.length;
  }
  return totals;
}
