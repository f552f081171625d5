import fc from "fast-check";
import { expect, test } from "vitest";
import { isToppedUp, judgeSpend, type Reservation } from "../../../src/engine/policy/index.ts";
import { lineageOf, runOf } from "../../../src/protocol/index.ts";
import { newFleet, pick } from "../../support/fleet-state.ts";

const seeded = { seed: 1, numRuns: 300 };
const limit = fc.option(fc.integer({ min: 1, max: 600 }), { freq: 3 });
const budget = fc.record({ tokens: limit, usd: limit });
const tree = fc.array(fc.record({ parent: fc.nat(9), maxTokens: limit }), { maxLength: 6 });
const moves = fc.array(fc.record({ lands: fc.boolean(), target: fc.nat(20), tokens: fc.nat(100), usd: fc.nat(100) }), {
  maxLength: 50,
  size: "max",
});

test("with exact estimates no budget is overshot, and a request is held or refused only when it must be", () => {
  fc.assert(
    fc.property(budget, tree, moves, (session, members, history) => {
      const { state, main, add, apply } = newFleet();
      const agents = [main];
      for (const { parent, maxTokens } of members)
        agents.push(add({ maxTokens: maxTokens ?? undefined }, pick(agents, parent)));
      const [billed, inFlight]: [Reservation[], Reservation[]] = [[], []];

      const sum = (requests: Reservation[], unit: "tokens" | "usd") =>
        requests.reduce((all, one) => all + one[unit], 0);
      const fits = (requests: Reservation[]) =>
        sum(requests, "tokens") <= (session.tokens ?? Infinity) &&
        sum(requests, "usd") <= (session.usd ?? Infinity) &&
        agents.every((owner) => {
          const below = requests.filter(({ agent }) => lineageOf(state, agent).includes(owner));
          return sum(below, "tokens") <= (runOf(owner).maxTokens ?? Infinity);
        });

      for (const { lands, target, tokens, usd } of history) {
        const [landed] = lands ? inFlight.splice(target % inFlight.length, 1) : [];
        if (landed) {
          const usage = { inputTokens: landed.tokens, outputTokens: 0, costUsd: landed.usd };
          apply({ type: "usage_counted", agent: landed.agent, usage, cachedTokens: 0 });
          billed.push(landed);
          continue;
        }
        const wanted = { agent: (pick(agents, target) ?? main).id, tokens, usd };
        const ifHeld = fits([...billed, wanted]) ? "wait" : "exhausted";
        const { type } = judgeSpend(state, session, wanted, inFlight);
        expect(type).toBe(fits([...billed, ...inFlight, wanted]) ? "go" : ifHeld);
        if (type === "go") inFlight.push(wanted);
      }
    }),
    seeded,
  );
});

test("raising or lifting either budget is a top-up, and keeping or lowering both is not", () => {
  const amount = fc.integer({ min: 1, max: 1000 });
  fc.assert(
    fc.property(amount, amount, fc.nat(50), fc.constantFrom("tokens", "usd"), (tokens, usd, change, unit) => {
      const before = { tokens, usd };
      const after = [before[unit] + change + 1, null, before[unit] - change].map((now) => ({ ...before, [unit]: now }));
      expect(after.map((now) => isToppedUp(before, now))).toEqual([true, true, false]);
    }),
    seeded,
  );
});
