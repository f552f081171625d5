// What a reader of --json that falls far behind costs in memory.
import { closeSync, openSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { check, show } from "../targets.mjs";
import { runWorkload, withWorkload } from "./harness.mjs";
import { BYTES_PER_LINE } from "./workload.mjs";

// The output of a command is streamed whole but not kept, so a backlog stands out in the memory.
const BYTES_EACH = 2 * 2 ** 20;
const QUIET_MS = 5000;
const flags = ["--json"];
/** Their number does not depend on timing. Deltas are coalesced, so their text is counted instead. */
const COUNTED = ["session", "run_started", "replied", "call_started", "call_ended", "run_ended", "result"];

export async function reader(scaled) {
  const agents = scaled(100);
  const run = (measure) => withWorkload("commands", agents, measure, BYTES_EACH / BYTES_PER_LINE);
  const prompt = await run((setup) => runWorkload(setup, { flags, read: tally }));
  const late = await run((setup) =>
    runWorkload(setup, { flags, read: (stdout) => untilQuiet(setup.server).then(() => tally(stdout)) }),
  );
  // Even a prompt reader of a pipe can fall behind, which would hide a backlog. A file never does.
  const toFile = await run((setup) => {
    const stdout = openSync(join(setup.scratch, "events.jsonl"), "w");
    return runWorkload(setup, { flags, stdout }).finally(() => closeSync(stdout));
  });
  const lost = COUNTED.reduce((sum, type) => sum + Math.abs(prompt.output.lines[type] - late.output.lines[type]), 0);
  return [
    check("Peak memory with a late reader of --json / a prompt one", late.peakMiB / prompt.peakMiB, 1.3, 2),
    check("  / output to a file", late.peakMiB / toFile.peakMiB, 1.3, 2),
    show("  late, MiB", late.peakMiB, 0),
    show("  prompt, MiB", prompt.peakMiB, 0),
    show("  to a file, MiB", toFile.peakMiB, 0),
    show("  output, MiB", late.output.characters / 2 ** 20, 0),
    check("  lines lost", lost, 0, 0),
    check("  characters of the commands' output lost", Math.abs(agents * BYTES_EACH - late.output.streamed), 0, 0),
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

async function tally(stdout) {
  const totals = { lines: Object.fromEntries(COUNTED.map((type) => [type, 0])), characters: 0, streamed: 0 };
  for await (const line of createInterface({ input: stdout })) {
    const { type, text } = JSON.parse(line);
    totals.characters += line.length + 1;
    if (type in totals.lines) totals.lines[type]++;
    if (type === "output_delta") totals.streamed += text.length;
  }
  return totals;
}
