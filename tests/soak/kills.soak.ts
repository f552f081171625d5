// Kills the built command again and again while a fleet works, and goes on each time as a user would.
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, inject, test } from "vitest";
import { openWorld } from "../support/cli.ts";
import { makeRepository } from "../support/git.ts";
import {
  checkCommands,
  checkFiles,
  checkProcesses,
  checkResults,
  checkRewound,
  processesIn,
  type World,
} from "./checks.ts";
import { MOMENTS, type Moment, Tail } from "./moments.ts";
import { FILES_BEFORE, PROMPT, SCRIPTS } from "./work.ts";

declare module "vitest" {
  interface ProvidedContext {
    kills: number;
    seed: number;
  }
}

const [kills, seed] = [inject("kills"), inject("seed")];
const HUNG_MS = 120_000;
const SETTINGS = { permissions: { mode: "all" }, subagents: { maxConcurrent: 4, maxDepth: 2 } };

type Aim = [moment: string, thousandths: number];

const anAim = fc.noBias(
  fc.tuple(fc.constantFrom(...Object.keys(MOMENTS).filter((name) => name !== "rewind")), fc.nat(1000)),
);
const aims: Aim[] = fc.sample(anAim, { seed, numRuns: kills });

/** Runs the command once, until it ends or is killed. */
async function live(world: World, tail: Tail, aim?: Aim, words: string[] = []) {
  // A prompt that was killed before it was stored has to be typed again.
  const isStored = JSON.stringify(tail.events).includes(PROMPT);
  if (!isStored) tail.awaitNewSession();
  const { sign, withinMs }: Moment = aim ? MOMENTS[aim[0]] : { sign: () => 0, withinMs: 0 };
  const before = sign?.(world, tail.events);
  const { child, exited } = world.start(isStored ? ["-c", "-p", ...words] : ["-p", PROMPT]);
  const deadline = Date.now() + HUNG_MS;
  while (sign && child.exitCode === null && sign(world, tail.read()) === before) {
    if (Date.now() > deadline) throw new Error(`It hangs after ${JSON.stringify(tail.events.slice(-5))}`);
    await sleep(1);
  }
  const delay = Math.round((withinMs * (aim?.[1] ?? 0)) / 1000);
  if (delay > 0) await sleep(delay);
  child.kill("SIGKILL");
  const end = await exited;
  tail.read();
  tail.close();
  return end;
}

/** Takes the fleet's turn back. The first try is killed once its batch has begun, and the next opening has to finish that. */
async function rewind(world: World, tail: Tail, landed: string[]) {
  const { code } = await live(world, tail, ["rewind", aims[landed.length % kills][1]], ["/rewind 1"]);
  if (code === null) landed.push("rewind");
  const { code: reopened, stderr } = await live(world, tail, undefined, ["/cost"]);
  expect([code ?? 0, reopened], stderr).toEqual([0, 0]);
}

/** Takes one fleet to its end and back, and returns how many of its commands were cut short. */
async function runFleet(world: World, landed: string[]): Promise<number> {
  const git = makeRepository(world);
  const gitState = () => [git("ls-files", "--stage"), git("show-ref"), git("worktree", "list")];
  const before = gitState();
  const tail = new Tail(world.home);
  for (;;) {
    // An aim whose moment never comes is kept for the next fleet, which at first has nothing to recover.
    const next = aims[landed.length];
    const aim: Aim = next?.[0] === "recovery" && tail.events.length === 0 ? ["request", next[1]] : next;
    const { code, stderr } = await live(world, tail, aim);
    if (code === null) landed.push(aim[0]);
    else expect(code, stderr).toBe(0);
    if (code === 0) break;
  }
  checkResults(world, tail.events);
  checkFiles(world, tail.events);
  await rewind(world, tail, landed);
  checkRewound(world, tail.events);
  expect(gitState(), "git's index, branches and worktrees").toEqual(before);
  await checkProcesses(world);
  return checkCommands(world);
}

test(`${kills} kills with seed ${seed} lose nothing, double nothing and leave nothing`, { timeout: 0 }, async () => {
  expect(process.platform, "the soak finds processes through /proc").toBe("linux");
  const landed: string[] = [];
  for (let fleet = 1; landed.length < kills; fleet++) {
    const world = await openWorld({ scripts: SCRIPTS, files: FILES_BEFORE, settings: SETTINGS });
    try {
      const cutShort = await runFleet(world, landed);
      console.log(`Fleet ${fleet} is right, with ${cutShort} commands cut short. Kills so far: ${landed.length}`);
    } finally {
      for (const pid of processesIn(world)) process.kill(pid, "SIGKILL");
    }
  }
  const tally = Object.keys(MOMENTS).map((name) => `${name} ${landed.filter((each) => each === name).length}`);
  console.log(`Kills: ${tally.join(", ")}`);
});
