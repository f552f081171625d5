// One run of one contender, with a fresh server, workspace and home.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { scrubbedEnvironment } from "./environment.mjs";
import { withServer } from "./scratch.mjs";
import { ANSWER, writeWorkspace } from "./workload.mjs";

const PROBE = new URL("usage-probe.mjs", import.meta.url).href;
const SERVER = new URL("server/main.mjs", import.meta.url);
const TIMEOUT_MS = 300_000;
const PROBLEMS_SHOWN = 5;
const STDERR_CHARACTERS_SHOWN = 2000;

/** With `admitted`, the server refuses any request beyond that many at once. */
export const measure = (contender, agentCount, admitted = Infinity) =>
  withServer(SERVER, (setting) => measureIn(setting, contender, agentCount), [agentCount, admitted, contender.wire]);

async function measureIn({ server, scratch }, contender, agentCount) {
  const [home, workspace, usageFile] = ["home", "workspace", "usage.json"].map((name) => join(scratch, name));
  mkdirSync(home);
  writeWorkspace(workspace, agentCount);
  const { args, env } = contender.prepare({ baseUrl: server.baseUrl, home, agentCount });

  const run = await runNode(["--import", PROBE, ...args], {
    cwd: workspace,
    env: { ...scrubbedEnvironment(home), ...env, BENCH_USAGE_FILE: usageFile },
  });
  const audit = await server.ask("audit");
  assertFinished(contender, run, audit);

  const usage = JSON.parse(readFileSync(usageFile, "utf8"));
  return {
    wallSeconds: (run.endedAt - run.startedAt) / 1000,
    cpuSeconds: (usage.userCPUTime + usage.systemCPUTime) / 1e6,
    peakMiB: usage.maxRSS / 1024,
    firstRequestMs: audit.firstRequestAt - run.startedAt,
    model: audit.model,
    refusals: audit.refusals,
    mainRequestBytes: audit.mainRequestBytes,
    subAgentRequestBytes: audit.subAgentRequestBytes,
  };
}

async function runNode(args, options) {
  const startedAt = Date.now();
  const child = spawn(process.execPath, args, {
    ...options,
    stdio: ["ignore", "pipe", "pipe"],
    timeout: TIMEOUT_MS,
    killSignal: "SIGKILL",
  });
  const [stdout, stderr, [code, signal]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "exit"),
  ]);
  return { startedAt, endedAt: Date.now(), stdout, stderr, code, signal };
}

function assertFinished(contender, { code, signal, stdout, stderr }, audit) {
  const problems = [];
  if (code !== 0) problems.push(`ended with ${signal ?? `exit code ${code}`}`);
  if (!stdout.includes(ANSWER)) problems.push("did not print the answer");
  problems.push(...audit.problems);
  if (problems.length === 0) return;

  const lines = problems.slice(0, PROBLEMS_SHOWN).map((problem) => `  - ${problem}`);
  if (problems.length > PROBLEMS_SHOWN) lines.push(`  - and ${problems.length - PROBLEMS_SHOWN} more`);
  const stderrTail = stderr.slice(-STDERR_CHARACTERS_SHOWN);
  throw new Error([`${contender.name} did not finish the workload:`, ...lines, stderrTail].join("\n"));
}
