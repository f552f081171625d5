// Runs a workload through several contenders.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { openaiAgents } from "../contenders/index.mjs";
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
export async function mediansInTurns({ title, rounds }, contenders, measureOne) {
  installOnFirstUse();
  const runs = new Map(contenders.map((contender) => [contender, []]));
  for (let round = 1; round <= rounds; round++) {
    console.error(`${title}: round ${round} of ${rounds}`);
    for (const [contender, own] of runs) own.push(await measureOne(contender));
  }
  return new Map([...runs].map(([contender, own]) => [contender, { name: contender.name, ...mediansOf(own) }]));
}

export const measureInTurns = ({ agentCount, admitted, rounds }, contenders) =>
  mediansInTurns({ title: `W(${agentCount})`, rounds }, contenders, (contender) => {
    const mayFail = admitted && contender === openaiAgents;
    return measure(contender, agentCount, admitted).catch((error) => (mayFail ? {} : Promise.reject(error)));
  });

function mediansOf(runs) {
  const { model, ...figures } = runs[0];
  const medians = Object.keys(figures).map((figure) => [figure, median(runs.map((run) => run[figure]))]);
  return { model, ...Object.fromEntries(medians) };
}
