import fc from "fast-check";
import { expect, test } from "vitest";
import { autoConcurrency } from "../../../src/engine/policy/index.ts";
import { type Agent, liveSubagents, runOf } from "../../../src/protocol/index.ts";
import { newFleet, pick } from "../../support/fleet-state.ts";

const seeded = { seed: 1, numRuns: 200 };
const slots = fc.record({
  maxConcurrent: fc.integer({ min: 1, max: 5 }),
  maxBackground: fc.integer({ min: 1, max: 5 }),
});
const folder = fc.constantFrom("src/", "src/a/", "src/b/", "docs/");
const moves = fc.array(
  fc.record({
    kind: fc.constantFrom("add", "add", "add", "end", "pause", "wait", "requeue"),
    target: fc.nat(20),
    background: fc.boolean(),
    folder: fc.option(folder, { nil: undefined }),
  }),
  { maxLength: 40, size: "max" },
);

const clash = (a: Agent, b: Agent) => {
  const [one, other] = [a, b].map((agent) => runOf(agent).paths?.map((path) => `${path}/`)[0]);
  return a !== b && !!one && !!other && (one.startsWith(other) || other.startsWith(one));
};

test("the limits hold, claims exclude, and nobody who could run is left queued", () => {
  fc.assert(
    fc.property(slots, moves, (limits, history) => {
      const { state, add, apply, run, end, scheduler } = newFleet();
      const started = new Set<Agent>();
      for (const { kind, target, background, folder } of history) {
        const agent = pick(liveSubagents(state), target);
        if (kind === "add" || !agent) add({ background, paths: folder && [folder.slice(0, -1)] });
        else if (kind === "end") end(agent);
        else {
          const status = ({ pause: "paused", wait: "waiting", requeue: "queued" } as const)[kind];
          apply({ type: "status_changed", agent: agent.id, status });
        }
        for (const next of scheduler.plan(limits).start) {
          expect(runOf(next).status).toBe("queued");
          started.add(next);
          run(next);
        }

        const live = liveSubagents(state);
        const holders = live.filter((each) => started.has(each));
        const running = live.map(runOf).filter(({ status }) => status === "running");
        const inBackground = running.filter((each) => each.background).length;
        const isHeldBack = (each: Agent) =>
          running.length === limits.maxConcurrent ||
          (runOf(each).background && inBackground === limits.maxBackground) ||
          holders.some((holder) => clash(each, holder));
        expect(running.length).toBeLessThanOrEqual(limits.maxConcurrent);
        expect(inBackground).toBeLessThanOrEqual(limits.maxBackground);
        expect(holders.filter((one) => holders.some((other) => clash(one, other)))).toEqual([]);
        expect(live.filter((each) => runOf(each).status === "queued" && !isHeldBack(each))).toEqual([]);
      }
    }),
    seeded,
  );
});

test("agents of a sort start in the order that they came, whichever ends first", () => {
  fc.assert(
    fc.property(slots, fc.boolean(), fc.array(fc.nat(9), { minLength: 1 }), (limits, background, endings) => {
      const { state, add, run, end, scheduler } = newFleet();
      const came = endings.map(() => add({ background }).ref);
      const order: string[] = [];
      for (const ending of endings) {
        for (const agent of scheduler.plan(limits).start) {
          order.push(agent.ref);
          run(agent);
        }
        const running = liveSubagents(state).filter((agent) => runOf(agent).status === "running");
        end(pick(running, ending) ?? expect.unreachable("the queue stalled"));
      }
      expect(order).toEqual(came);
    }),
    seeded,
  );
});

test("auto is twice the cores, from 2 to 10, lowered to one for each 512 MiB, and at least 1", () => {
  const MiB = 1024 * 1024;
  expect([0.5, 1, 3, 5, 64].map((cores) => autoConcurrency(cores, 65_536 * MiB))).toEqual([2, 2, 6, 10, 10]);
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 128 }), fc.nat(8192), (cores, memory) => {
      const fits = Math.max(1, Math.floor(memory / 512));
      expect(autoConcurrency(cores, memory * MiB)).toBe(Math.min(fits, autoConcurrency(cores, Infinity)));
    }),
    seeded,
  );
});
