// Runs a workload through every contender.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { bare, flotilla, openaiAgents } from "../contenders/index.mjs";
import { measure } from "../measure.mjs";
import { median } from "../statistics.mjs";

const BENCH = join(import.meta.dirname, "..");

function installOnFirstUse() {
  // npm writes this file last, so an interrupted install is done again.
  if (existsSync(join(BENCH, "node_modules/.package-lock.json"))) return;
  console.error(`Installing ${openaiAgents.name} for the benchmark`);
  execSync("npm ci --ignore-scripts --no-audit --no-fund --loglevel=error", {
    cwd: BENCH,
    stdio: ["ignore", "ignore", "inherit"],
  });
}

/** Medians by contender. They take turns, so that a busy spell on the machine does not fall on just one of them. */
export async function measureInTurns({ agentCount, admitted, rounds }) {
  installOnFirstUse();
  const runs = new Map([bare, openaiAgents, flotilla].map((contender) => [contender, []]));
  for (let round = 1; round <= rounds; round++) {
    console.error(`W(${agentCount}): round ${round} of ${rounds}`);
    for (const [contender, own] of runs) {
      const mayFail = admitted && contender === openaiAgents;
      own.push(await measure(contender, agentCount, admitted).catch((error) => (mayFail ? {} : Promise.reject(error))));
    }
  }
  const mediansOf = (own) => Object.keys(own[0]).map((figure) => [figure, median(own.map((run) => run[figure]))]);
  return new Map(
    [...runs].map(([contender, own]) => [contender, { name: contender.name, ...Object.fromEntries(mediansOf(own)) }]),
  );
}
