// Runs the built command on a scale workload, with a fresh server, workspace and home.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { CLI } from "../environment.mjs";
import { withServer } from "../scratch.mjs";
import { check, show } from "../targets.mjs";
import { createWorld, LOCAL } from "../terminal/world.mjs";
import { PROMPT } from "../workload.mjs";
import { CONCURRENCY, writeInputs } from "./workload.mjs";

const PROBE = new URL("../usage-probe.mjs", import.meta.url).href;
const TIMEOUT_MS = 600_000;
const STDERR_CHARACTERS_SHOWN = 2000;
// The window is too large to fill, so that nothing is compacted or cut.
const MODEL = { ...LOCAL, contextWindow: 100_000_000 };
const SETTINGS = { subagents: { maxConcurrent: CONCURRENCY, maxPerTurn: 100_000 } };

export const formatCount = (count) => count.toLocaleString("en-US");

/** `workload` names the main agent's first reply in server.mjs. With no parts, it only answers. */
export const withWorkload = (workload, parts, work, linesEach = 1) =>
  withServer(
    new URL("server.mjs", import.meta.url),
    (setup) => {
      const world = createWorld(setup, MODEL, SETTINGS);
      writeInputs(world.cwd, parts, linesEach);
      return work({ ...setup, world, parts });
    },
    [workload, parts],
  );

/**
 * `read` consumes stdout, and what it returns is the result's `output`. A `stdout` descriptor replaces the pipe, and a
 * `script` the command.
 */
export async function runCli({ world, scratch }, args, options = {}) {
  const { script = CLI, nodeFlags = [], stdout = "pipe", read = text, exitCodes = [0], timeout = TIMEOUT_MS } = options;
  const usageFile = join(scratch, "usage.json");
  const startedAt = performance.now();
  const child = spawn(process.execPath, [...nodeFlags, "--import", PROBE, script, ...args], {
    cwd: world.cwd,
    env: { ...world.env, BENCH_USAGE_FILE: usageFile },
    stdio: ["ignore", stdout, "pipe"],
    timeout,
    killSignal: "SIGKILL",
  });
  const [output, stderr, [code, signal]] = await Promise.all([
    child.stdout && read(child.stdout),
    text(child.stderr),
    once(child, "exit"),
  ]).finally(() => child.kill("SIGKILL"));
  if (!exitCodes.includes(code))
    throw new Error(
      `${script} ended with ${signal ?? `exit code ${code}`}:\n${stderr.slice(-STDERR_CHARACTERS_SHOWN)}`,
    );

  const usage = JSON.parse(readFileSync(usageFile, "utf8"));
  return {
    output,
    wallSeconds: (performance.now() - startedAt) / 1000,
    cpuSeconds: (usage.userCPUTime + usage.systemCPUTime) / 1e6,
    peakMiB: usage.maxRSS / 1024,
  };
}

/** Rejects unless the text of every part came back to the model. */
export async function runWorkload(setup, { flags = [], ...options } = {}) {
  const run = await runCli(setup, ["-p", PROMPT, ...flags], options);
  const { partsRead } = await setup.server.ask("progress");
  if (partsRead !== setup.parts) throw new Error(`Flotilla read ${partsRead} of ${setup.parts} parts`);
  return run;
}

/** The rows for a figure that may grow `limit` times from the smaller size to the larger. */
export const checkGrowth = (label, sizes, [small, large], { limit, unit, digits }) => [
  check(`${label}, ${formatCount(sizes[1])} / ${formatCount(sizes[0])}`, large / small, limit, 2),
  show(`  ${formatCount(sizes[1])}, ${unit}`, large, digits),
  show(`  ${formatCount(sizes[0])}, ${unit}`, small, digits),
];

/** One after the other, so that no run takes CPU from another. */
export async function mapInTurn(items, measure) {
  const results = [];
  for (const item of items) results.push(await measure(item));
  return results;
}
