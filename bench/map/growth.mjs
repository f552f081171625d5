// How a map's cost grows with its length, and how soon a long one goes on after a kill.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { CLI } from "../environment.mjs";
import { checkGrowth, formatCount, runCli } from "../scale/harness.mjs";
import { median } from "../statistics.mjs";
import { check, show } from "../targets.mjs";
import { checkWork, runMap, START, untilPart, withMap } from "./harness.mjs";
import { CONCURRENCY } from "./workload.mjs";

const MIB_IN_200_MB = 200e6 / 2 ** 20;
const GO_ON = ["map", "-c"];
/** The shares of the long map after which it is killed. */
const KILLS = [0.975, 0.98, 0.985, 0.99, 0.995];
const SMALL_MAP = 10;

/** By length, since both measurements need the map of 10,000. */
const runs = new Map();

async function runOf(count) {
  if (!runs.has(count)) runs.set(count, await withMap({ count }, runMap));
  return runs.get(count);
}

export async function growth(scaled) {
  const sizes = [1000, 10_000].map(scaled);
  const [small, large] = [await runOf(sizes[0]), await runOf(sizes[1])];
  const cpu = [small.cpuSeconds, large.cpuSeconds];
  return [
    ...checkGrowth("CPU of one-request items", sizes, cpu, { limit: 11, unit: "s", digits: 2 }),
    check(`  peak memory with ${formatCount(sizes[1])}, MiB`, large.peakMiB, MIB_IN_200_MB, 0),
  ];
}

export async function long(scaled) {
  const sizes = [10_000, 100_000].map(scaled);
  const short = await runOf(sizes[0]);
  const { peakMiB, resumedMs, freshMs } = await withMap({ count: sizes[1] }, runWithKills);
  return [
    ...checkGrowth("Peak memory", sizes, [short.peakMiB, peakMiB], { limit: 1.25, unit: "MiB", digits: 0 }),
    check(`First request of map -c late in ${formatCount(sizes[1])} / a fresh start`, resumedMs / freshMs, 3, 2),
    show("  map -c, ms", resumedMs, 0),
    show(`  a fresh map of ${SMALL_MAP}, ms`, freshMs, 0),
  ];
}

/** A small map starts afresh after each kill, so that noise falls on both kinds of start. */
async function runWithKills(setup) {
  const [parts, fresh] = [[], []];
  for (const share of KILLS) {
    const args = parts.length === 0 ? START : GO_ON;
    parts.push(await timed(setup, () => killAt(setup, args, Math.floor(setup.count * share))));
    fresh.push(await withMap({ count: SMALL_MAP }, (small) => timed(small, () => runMap(small))));
  }
  await setup.server.ask({ heldFrom: null });
  parts.push(await timed(setup, () => runCli(setup, GO_ON)));
  await checkWork(setup, { repeats: KILLS.length * CONCURRENCY });
  const firstRequest = (some) => median(some.map((run) => run.firstRequestMs));
  return {
    peakMiB: Math.max(...parts.map((run) => run.peakMiB)),
    resumedMs: firstRequest(parts.slice(1)),
    freshMs: firstRequest(fresh),
  };
}

async function timed({ server }, run) {
  await server.ask({ firstRequestAt: null });
  const startedAt = Date.now();
  const figures = await run();
  return { ...figures, firstRequestMs: (await server.ask({})).firstRequestAt - startedAt };
}

/** The server holds the items from `part` on, so the map cannot end first. */
async function killAt({ server, world }, args, part) {
  await server.ask({ heldFrom: part });
  const child = spawn(process.execPath, [CLI, ...args], { ...world, stdio: "ignore" });
  const exited = once(child, "exit");
  try {
    await untilPart(server, part);
    // A killed process cannot report on itself.
    return { peakMiB: /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))[1] / 1024 };
  } finally {
    child.kill("SIGKILL");
    await exited;
  }
}
