// Usage: npm run bench [-- N | part]. Exits 1 if a run fails or Flotilla misses a target, and 2 on bad usage.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { bare, flotilla, openaiAgents } from "./contenders/index.mjs";
import { measure } from "./measure.mjs";
import { formatChecks, formatMachine, formatWorkload } from "./report.mjs";
import { checkRoster } from "./roster/index.mjs";
import { checkSessions } from "./sessions/index.mjs";
import { median } from "./statistics.mjs";
import { checkTargets } from "./targets.mjs";
import { checkTelegram } from "./telegram/index.mjs";
import { measureTerminal } from "./terminal/index.mjs";
import { checkTerminal } from "./terminal/targets.mjs";
import { checkWeb } from "./web/index.mjs";
import { checkWorktrees } from "./worktrees/index.mjs";

const CONTENDERS = [bare, openaiAgents, flotilla];
const DEFAULT_AGENT_COUNT = 48;
const ROUNDS = 3;

function installOnFirstUse() {
  // npm writes this file last, so an interrupted install is done again.
  if (existsSync(join(import.meta.dirname, "node_modules/.package-lock.json"))) return;
  console.error(`Installing ${openaiAgents.name} for the benchmark`);
  execSync("npm ci --ignore-scripts --no-audit --no-fund --loglevel=error", {
    cwd: import.meta.dirname,
    stdio: ["ignore", "ignore", "inherit"],
  });
}

// Contenders take turns, so that a busy spell on the machine does not fall on just one of them.
async function measureInterleaved(agentCount) {
  const runs = new Map(CONTENDERS.map((contender) => [contender, []]));
  for (let round = 1; round <= ROUNDS; round++) {
    console.error(`Round ${round} of ${ROUNDS}`);
    for (const contender of CONTENDERS) runs.get(contender).push(await measure(contender, agentCount));
  }
  return new Map(CONTENDERS.map((contender) => [contender, { name: contender.name, ...medians(runs.get(contender)) }]));
}

function medians(runs) {
  return Object.fromEntries(Object.keys(runs[0]).map((figure) => [figure, median(runs.map((run) => run[figure]))]));
}

async function runWorkload(agentCount) {
  installOnFirstUse();
  const results = await measureInterleaved(agentCount);
  const checks = checkTargets(results.get(flotilla), results.get(openaiAgents));
  console.log(`\n${formatWorkload({ agentCount, rounds: ROUNDS, results: [...results.values()], checks })}\n`);
  return checks;
}

const titled = (title, measure) => async () => {
  const checks = await measure();
  console.log(`\n${formatChecks(title, checks)}\n`);
  return checks;
};

const PARTS = new Map([
  ["terminal", titled("The terminal", async () => checkTerminal(await measureTerminal()))],
  ["roster", titled("Pages and agent files", checkRoster)],
  ["web", titled("The web app", checkWeb)],
  ["telegram", titled("Telegram", checkTelegram)],
  ["sessions", titled("Background sessions", checkSessions)],
  ["worktrees", titled("Worktrees, with 10,000 files", checkWorktrees)],
]);
const onlyPart = PARTS.get(process.argv[2]);
const agentCount = Number(process.argv[2] ?? DEFAULT_AGENT_COUNT);
if (!onlyPart && (!Number.isInteger(agentCount) || agentCount < 1)) {
  console.error(
    `Usage: npm run bench [-- N | ${[...PARTS.keys()].join(" | ")}], where N is a number of sub-agents, 1 or more`,
  );
  process.exit(2);
}

try {
  const checks = [];
  for (const part of onlyPart ? [onlyPart] : [() => runWorkload(agentCount), ...PARTS.values()])
    checks.push(...(await part()));
  console.log(formatMachine());
  process.exitCode = checks.every((check) => check.met) ? 0 : 1;
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
