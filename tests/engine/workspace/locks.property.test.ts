import fc from "fast-check";
import { expect, test } from "vitest";
import { PathLocks } from "../../../src/engine/workspace/index.ts";

const RUNS = { seed: 1, numRuns: 300 };

const path = fc.constantFrom("a", "b", "c");
const turn = fc.oneof(
  fc.record({ writes: fc.constant(false), paths: fc.tuple(path), fails: fc.boolean() }),
  fc.record({ writes: fc.constant(true), paths: fc.array(path, { minLength: 1, maxLength: 3 }), fails: fc.boolean() }),
);
type Turn = { writes: boolean; paths: string[]; fails: boolean };

const conflict = (a: Turn, b: Turn) => (a.writes || b.writes) && a.paths.some((each) => b.paths.includes(each));
const settled = () => new Promise(setImmediate);

/** Turns whose work stands still until it is let go. */
function lockroom() {
  const locks = new PathLocks();
  const unfinished: Turn[] = [];
  const inside = new Map<Turn, () => void>();
  const outcomes: Promise<unknown>[] = [];

  function arrive(turn: Turn) {
    async function work() {
      await new Promise<void>((resolve) => inside.set(turn, resolve));
      if (turn.fails) throw new Error("failed");
      return "done";
    }
    unfinished.push(turn);
    const result = turn.writes ? locks.write(turn.paths, work) : locks.read(turn.paths[0] ?? "", work);
    outcomes.push(result.catch((error: Error) => error.message));
  }

  function finish(choice: number) {
    for (const [turn, letGo] of [...inside].splice(choice % inside.size, 1)) {
      inside.delete(turn);
      unfinished.splice(unfinished.indexOf(turn), 1);
      letGo();
    }
  }
  return { unfinished, inside, outcomes, arrive, finish };
}

// This one rule is exclusion, sharing, fairness and freedom from deadlock together.
test("a turn runs exactly when no earlier, unfinished turn conflicts with it", async () => {
  const steps = fc.array(fc.oneof({ arbitrary: turn, weight: 2 }, fc.nat()), { maxLength: 30, size: "max" });
  await fc.assert(
    fc.asyncProperty(steps, async (steps) => {
      const { unfinished, inside, arrive, finish } = lockroom();
      for (const step of steps) {
        if (typeof step === "number") finish(step);
        else arrive({ ...step });
        await settled();
        const free = unfinished.map((turn, index) => !unfinished.slice(0, index).some((each) => conflict(turn, each)));
        expect(unfinished.map((turn) => inside.has(turn))).toEqual(free);
      }
    }),
    RUNS,
  );
});

test("every turn ends with its own result or error, in whatever order they finish", async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(turn, fc.nat())), async (plan) => {
      const { unfinished, outcomes, arrive, finish } = lockroom();
      for (const [turn] of plan) arrive({ ...turn });
      for (const [, choice] of plan) {
        await settled();
        finish(choice);
      }
      expect(unfinished).toEqual([]);
      expect(await Promise.all(outcomes)).toEqual(plan.map(([{ fails }]) => (fails ? "failed" : "done")));
    }),
    RUNS,
  );
});
