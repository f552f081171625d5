// How soon a background session is at work, and what one costs while it waits.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { CLI } from "../environment.mjs";
import { withServer } from "../scratch.mjs";
import { median } from "../statistics.mjs";
import { check, show } from "../targets.mjs";
import { createWorld } from "../terminal/world.mjs";
import { PROMPT, range } from "../workload.mjs";

const ROUNDS = 7;
const IDLE_MS = 10_000;
const MS_A_TICK = 10;

export const checkSessions = () =>
  withServer(new URL("server.mjs", import.meta.url), async (setup) => {
    console.error("Background sessions");
    const rounds = [];
    for (const round of range(ROUNDS)) rounds.push(await startOne(setup, round === range(ROUNDS).at(-1)));
    const [headless, background] = ["headlessMs", "backgroundMs"].map((name) =>
      median(rounds.map((each) => each[name])),
    );
    return [
      check("A background session's first request / a headless run's", background / headless, 2, 2),
      show("  from the reply that starts it, ms", background, 0),
      show("  a headless run, from its start, ms", headless, 0),
      check("CPU of a waiting session and its starter, % of a core", rounds.at(-1).idlePercent, 1, 2),
    ];
  });

async function startOne(setup, measuresIdle) {
  const { server } = setup;
  const world = createWorld(setup);
  const startedAt = Date.now();
  const starter = spawn(process.execPath, [CLI, "-p", PROMPT], { ...world, stdio: "ignore" });
  let times = {};
  for (; !(times.session > startedAt); await sleep(20)) {
    if (starter.exitCode !== null) throw new Error("The starter ended before its session made a request");
    times = await server.ask("times");
  }
  const idlePercent = measuresIdle ? await idleOf(starter.pid) : undefined;
  await server.ask("finish");
  await once(starter, "exit");
  return { headlessMs: times.starter - startedAt, backgroundMs: times.session - times.starter, idlePercent };
}

async function idleOf(starter) {
  const pids = [starter, ...readFileSync(`/proc/${starter}/task/${starter}/children`, "utf8").trim().split(" ")];
  const ticksOf = (pid) => readFileSync(`/proc/${pid}/stat`, "utf8").split(" ").slice(13, 15).map(Number);
  const ticks = () => pids.flatMap(ticksOf).reduce((sum, each) => sum + each);
  // V8 tidies its heap once, some seconds after the work has stopped.
  await sleep(IDLE_MS + 5000);
  const before = ticks();
  await sleep(IDLE_MS);
  return (100 * (ticks() - before) * MS_A_TICK) / IDLE_MS;
}
