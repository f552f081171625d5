import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { Limiter, type Permit } from "../../../src/engine/models/limiter.ts";

const action = fc.oneof(
  { weight: 3, arbitrary: fc.record({ ask: fc.constantFrom("urgent", "normal") }) },
  fc.record({ succeed: fc.nat() }),
  fc.record({ release: fc.nat() }),
  fc.record({ refuse: fc.nat(), afterMs: fc.option(fc.nat(5000), { nil: undefined }) }),
  fc.record({ fail: fc.nat(), afterMs: fc.option(fc.nat(5000), { nil: undefined }) }),
  fc.record({ accept: fc.nat() }),
  fc.record({ cancel: fc.nat() }),
  fc.record({ passMs: fc.nat(3000) }),
);

const take = <Item>(items: Item[], index: number) => items.splice(index % (items.length || 1), 1)[0];

test("whatever happens, the limiter keeps to its maximum, its cool-downs and its order, and serves everyone", async () => {
  vi.useFakeTimers({ toFake: ["Date", "setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());

  const property = fc.asyncProperty(
    fc.integer({ min: 1, max: 5 }),
    fc.array(action, { size: "medium" }),
    async (most, actions) => {
      const limiter = new Limiter(most);
      const line: { urgent: boolean; controller: AbortController }[] = [];
      const permits: Permit[] = [];
      const faults: string[] = [];
      let quietUntil = 0;

      function ask(urgent: boolean) {
        const waiter = { urgent, controller: new AbortController() };
        line.push(waiter);
        const granted = (permit: Permit) => {
          if (waiter !== (line.find((other) => other.urgent) ?? line[0])) faults.push("out of order");
          if (permits.push(permit) > most) faults.push("over the maximum");
          if (Date.now() < quietUntil) faults.push("during a cool-down");
          take(line, line.indexOf(waiter));
        };
        limiter.acquire(urgent, waiter.controller.signal).then(granted, () => {});
      }

      for (const step of actions) {
        if ("ask" in step) ask(step.ask === "urgent");
        if ("succeed" in step) take(permits, step.succeed)?.succeeded();
        if ("release" in step) take(permits, step.release)?.release();
        if ("accept" in step) permits[step.accept % permits.length]?.accepted();
        if ("fail" in step && permits.length > 0) {
          quietUntil = Math.max(quietUntil, Date.now() + (step.afterMs ?? 0));
          take(permits, step.fail)?.failed("down", step.afterMs);
        }
        if ("cancel" in step) take(line, step.cancel)?.controller.abort();
        if ("refuse" in step && permits.length > 0) {
          quietUntil = Math.max(quietUntil, Date.now() + (step.afterMs ?? 1));
          take(permits, step.refuse)?.refused("limited", step.afterMs);
        }
        await vi.advanceTimersByTimeAsync("passMs" in step ? step.passMs : 0);
      }
      for (let rounds = line.length; rounds > 0; rounds--) {
        for (const permit of permits.splice(0)) permit.succeeded();
        await vi.advanceTimersByTimeAsync(60_000);
      }
      expect({ faults, line }).toEqual({ faults: [], line: [] });
    },
  );
  await fc.assert(property, { seed: 7, numRuns: 200 });
});
