// A fleet's workload at two sizes, on each wire and under a rate limit, and the reopening of a long session.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { bare, flotilla, openaiAgents } from "../contenders/index.mjs";
import { scrubbedEnvironment } from "../environment.mjs";
import { formatFigures } from "../report.mjs";
import { median } from "../statistics.mjs";
import { check, checkTargets, show } from "../targets.mjs";
import { FILES_PER_AGENT, LATENCY_MS, range } from "../workload.mjs";
import { measureInTurns } from "./rounds.mjs";
import { ON_EACH_WIRE, reportWires } from "./wires.mjs";

const USUAL = { agentCount: 48, rounds: 7 };
const LARGE = { agentCount: 500, rounds: 1 };
const THROTTLED = { agentCount: 16, admitted: 3, rounds: 1 };
const MIB_IN_400_MB = 400e6 / 2 ** 20;
const COMPARED = [bare, openaiAgents, flotilla];

async function run(workload, others = []) {
  const results = await measureInTurns(workload, [...new Set([...COMPARED, ...others])]);
  console.log(
    `\n${formatFigures(
      workload,
      COMPARED.map((contender) => results.get(contender)),
    )}\n`,
  );
  return { own: results.get(flotilla), rival: results.get(openaiAgents), results };
}

async function runOnEachWire(workload) {
  const { own, rival, results } = await run(workload, ON_EACH_WIRE);
  return { own, checks: [...checkTargets(own, rival), reportWires(workload, results)] };
}

export const checkOneSize = async (agentCount) => (await runOnEachWire({ ...USUAL, agentCount })).checks;

export const checkWires = async () => [
  reportWires(USUAL, await measureInTurns(USUAL, [openaiAgents, ...ON_EACH_WIRE])),
];

export async function checkFleet() {
  const [usual, large, throttled] = [await runOnEachWire(USUAL), await run(LARGE), await run(THROTTLED)];
  const waves = 2 + Math.ceil((THROTTLED.agentCount * (FILES_PER_AGENT + 1)) / THROTTLED.admitted);
  const [short, long] = [10_000, 100_000].map(reopening);
  return [
    ...usual.checks,
    check("W(500): peak MiB", large.own.peakMiB, MIB_IN_400_MB, 0),
    check("W(500): CPU time / W(48)'s", large.own.cpuSeconds / usual.own.cpuSeconds, 11, 1),
    check("W(16), 3 at once: wall time / the ideal", (throttled.own.wallSeconds * 1000) / (waves * LATENCY_MS), 1.5, 2),
    check("Reopening 100,000 events / 10,000", long / short, 12, 1),
    show("  100,000, ms", long, 0),
    show("  10,000, ms", short, 0),
  ];
}

function reopening(eventCount) {
  console.error(`Reopening ${eventCount} events`);
  const home = mkdtempSync(join(tmpdir(), "bench-"));
  const call = (...args) =>
    execFileSync(process.execPath, [join(import.meta.dirname, "journal.mjs"), ...args], {
      cwd: home,
      env: scrubbedEnvironment(home),
      encoding: "utf8",
    }).trim();
  try {
    const id = call("fill", eventCount);
    return median(range(3).map(() => Number(call("open", id))));
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}
