// Usage: npm run bench [-- N]. Exits 1 if a contender fails or Flotilla misses a target, and 2 on bad usage.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { bare, flotilla, openaiAgents } from "./contenders/index.mjs";
import { measure } from "./measure.mjs";
import { formatReport } from "./report.mjs";
import { checkTargets } from "./targets.mjs";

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
  const median = (figure) => runs.map((run) => run[figure]).sort((a, b) => a - b)[Math.floor(runs.length / 2)];
  return Object.fromEntries(Object.keys(runs[0]).map((figure) => [figure, median(figure)]));
}

const agentCount = Number(process.argv[2] ?? DEFAULT_AGENT_COUNT);
if (!Number.isInteger(agentCount) || agentCount < 1) {
  console.error("Usage: npm run bench [-- N], where N is a number of sub-agents, 1 or more");
  process.exit(2);
}

try {
  installOnFirstUse();
  const results = await measureInterleaved(agentCount);
  const checks = checkTargets(results.get(flotilla), results.get(openaiAgents));
  console.log(`\n${formatReport({ agentCount, rounds: ROUNDS, results: [...results.values()], checks })}`);
  process.exitCode = checks.every((check) => check.met) ? 0 : 1;
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
