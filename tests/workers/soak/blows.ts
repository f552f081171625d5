// What the soak does to a worker, and when. Each blow is aimed at a kind of moment, then put off by a random delay.
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect } from "vitest";
import { startWorker } from "../support/cluster.ts";
import type { Work } from "../support/work.ts";

export type Worker = Awaited<ReturnType<typeof startWorker>>;

export const WORKERS = 3;
export const SLOTS = 2;
export const LOST_AFTER_MS = 3000;
/** A worker may get no run for a long time, as at the end of a map. */
const AIM_MS = 5000;

interface Moment {
  /** A number that grows when such a moment comes. */
  sign(worker: Worker, work: Work): number;
  withinMs: number;
}

const MOMENTS: Record<string, Moment> = {
  // The delay reaches past the reply, into the checkpoints on either side of its call.
  request: { sign: ({ server }) => server.requests.length, withinMs: 200 },
  command: {
    sign: ({ process }, work) => work.started().filter(({ parent }) => parent === process.child.pid).length,
    withinMs: 300,
  },
  result: { sign: ({ server }) => server.requests.filter(({ step }) => step === 3).length, withinMs: 150 },
  "any time": { sign: () => performance.now(), withinMs: 2000 },
};

const BLOW = fc.record({
  victim: fc.nat(WORKERS - 1),
  signal: fc.oneof(
    { arbitrary: fc.constant("SIGKILL" as const), weight: 7 },
    { arbitrary: fc.constant("SIGSTOP" as const), weight: 2 },
    { arbitrary: fc.constant("SIGTERM" as const), weight: 1 },
  ),
  moment: fc.constantFrom(...Object.keys(MOMENTS)),
  thousandths: fc.nat(1000),
  /** A freeze ends on either side of the moment when Temporal gives up. */
  frozenMs: fc.integer({ min: LOST_AFTER_MS / 2, max: 3 * LOST_AFTER_MS }),
});

export type Blow = typeof BLOW extends fc.Arbitrary<infer Value> ? Value : never;

export const drawBlows = (count: number, seed: number) => fc.sample(fc.noBias(BLOW), { seed, numRuns: count });

/** Resolves with whether the moment came. */
export async function aim({ moment, thousandths }: Blow, worker: Worker, work: Work): Promise<boolean> {
  const { sign, withinMs } = MOMENTS[moment];
  const [before, deadline] = [sign(worker, work), Date.now() + AIM_MS];
  while (sign(worker, work) === before) {
    if (Date.now() > deadline) return false;
    await sleep(2);
  }
  await sleep((withinMs * thousandths) / 1000);
  return true;
}

/** Resolves once the machine has a worker that runs again. */
export async function strike({ signal, frozenMs }: Blow, worker: Worker): Promise<Worker> {
  expect(worker.kill(signal), `the worker has ended by itself: ${worker.process.stderr}`).toBe(true);
  if (signal === "SIGSTOP") {
    await sleep(frozenMs);
    worker.kill("SIGCONT");
    return worker;
  }
  const { code, stderr } = await worker.process.exited;
  expect(code, stderr).toBe(signal === "SIGTERM" ? 0 : null);
  return startWorker(worker, SLOTS);
}
