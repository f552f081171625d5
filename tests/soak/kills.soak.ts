// Kills the built command again and again while a fleet or a map works, and goes on each time as a user would.
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, inject, test } from "vitest";
import { openWorld } from "../support/cli.ts";
import { makeRepository } from "../support/git.ts";
import { checkCommands, checkFiles, checkProcesses, checkTakenBack, processesIn, type World } from "./checks.ts";
import { JOBS, type Job } from "./jobs.ts";
import { MOMENTS, type Moment, Tail } from "./moments.ts";
import { FILES_BEFORE, SCRIPTS } from "./work.ts";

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

const draws = fc.sample(fc.noBias(fc.tuple(fc.nat(), fc.nat(1000))), { seed, numRuns: kills });

/** Runs the command once, until it ends or is killed. */
async function live(world: World, tail: Tail, args: string[], aim?: Aim) {
  const { sign, withinMs }: Moment = aim ? MOMENTS[aim[0]] : { sign: () => 0, withinMs: 0 };
  const before = sign?.(world, tail.events);
  const { child, exited } = world.start(args);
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

/** The first try is killed once its batch has begun, and the next opening has to finish that. */
async function takeBack(world: World, tail: Tail, job: Job, landed: string[]) {
  const aim: Aim = ["taking back", draws[landed.length % kills][1]];
  const first = await live(world, tail, ["-c", "-p", job.takeBack], aim);
  if (first.code === null) landed.push(aim[0]);
  const second = await live(world, tail, ["-c", "-p", "/cost"]);
  expect([first.code ?? 0, second.code], first.stderr + second.stderr).toEqual([0, 0]);
}

/** An aim whose moment never comes is kept for the next job, which at first has nothing to recover. */
function nextAim(job: Job, isStored: boolean, landed: string[]): Aim | undefined {
  if (landed.length >= kills) return undefined;
  const [choice, thousandths] = draws[landed.length];
  const moment = job.moments[choice % job.moments.length];
  return [moment === "recovery" && !isStored ? "request" : moment, thousandths];
}

/** Takes one job to its end and back, and returns how many of its commands were cut short. */
async function runJob(world: World, job: Job, landed: string[]): Promise<number> {
  const git = makeRepository(world);
  const gitState = () => [git("ls-files", "--stage"), git("show-ref"), git("worktree", "list")];
  const before = gitState();
  const tail = new Tail(world.home);
  for (;;) {
    const isStored = job.isStored(tail.events);
    if (!isStored) tail.awaitNewSession();
    const aim = nextAim(job, isStored, landed);
    const { code, stderr } = await live(world, tail, isStored ? job.goOn : job.start, aim);
    if (code === null && aim) landed.push(aim[0]);
    else expect(code, stderr).toBe(0);
    job.checkAfterKill?.(world);
    if (code === 0 && job.isDone(tail.events)) break;
  }
  job.check(world, tail.events);
  checkFiles(world, tail.events);
  await takeBack(world, tail, job, landed);
  checkTakenBack(world, tail.events, job.takeBack.startsWith("/rewind"));
  job.check(world, tail.events);
  expect(gitState(), "git's index, branches and worktrees").toEqual(before);
  await checkProcesses(world);
  return checkCommands(world, job.agents);
}

test(`${kills} kills with seed ${seed} lose nothing, double nothing and leave nothing`, { timeout: 0 }, async () => {
  expect(process.platform, "the soak finds processes through /proc").toBe("linux");
  const landed: string[] = [];
  for (let round = 0; landed.length < kills; round++) {
    const job = JOBS[round % JOBS.length];
    const world = await openWorld({ scripts: SCRIPTS, files: FILES_BEFORE, settings: SETTINGS });
    try {
      const cutShort = await runJob(world, job, landed);
      console.log(`The ${job.name} is right, with ${cutShort} commands cut short. Kills so far: ${landed.length}`);
    } finally {
      for (const pid of processesIn(world)) process.kill(pid, "SIGKILL");
    }
  }
  const tally = Object.keys(MOMENTS).map((name) => `${name} ${landed.filter((each) => each === name).length}`);
  console.log(`Kills: ${tally.join(", ")}`);
});
