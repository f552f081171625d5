import fc from "fast-check";
import { expect, test } from "vitest";
import { closeLease, holdsUnspent, noLeases, offerFor, settle } from "../../../src/engine/cluster/workflow/leases.ts";

const amount = (tokens: number) => ({ tokens, usd: 0 });
const step = fc.record({
  run: fc.nat(5),
  least: fc.integer({ min: 300, max: 9000 }),
  extra: fc.nat(1000),
  ends: fc.boolean(),
});

test("leases never add up to more than the share, and the last run is refused only if its request cannot fit", () => {
  const property = fc.property(
    fc.integer({ min: 1, max: 400_000 }),
    fc.array(step, { maxLength: 80 }),
    (tokens, steps) => {
      const leases = noLeases();
      const runs = Array.from({ length: 6 }, (_, position) => ({ position, spent: 0 }));
      let [total, next] = [0, runs.length];
      for (const { run: index, least, extra, ends } of steps) {
        const { position, spent } = runs[index];
        const request = {
          position,
          spent: amount(spent),
          least: amount(least),
          perToken: amount(1),
          longestReply: total && 300,
        };
        const lease = offerFor(leases, { tokens, usd: null }, request);
        settle(leases, request, lease?.granted);
        const open = Object.values(leases.open);
        expect(open.reduce((sum, { granted }) => sum + granted.tokens, leases.spent.tokens)).toBeLessThanOrEqual(
          tokens,
        );
        if (!lease) {
          if (!open.some(holdsUnspent)) expect(total + least).toBeGreaterThan(tokens);
          continue;
        }
        expect(lease.granted.tokens).toBeGreaterThanOrEqual(spent + least);
        const cost = Math.min(least + extra, lease.granted.tokens - spent);
        total += cost;
        runs[index].spent += cost;
        if (!ends) continue;
        settle(leases, { position, spent: amount(spent + cost), longestReply: 300 });
        closeLease(leases, position);
        runs[index] = { position: next++, spent: 0 };
      }
    },
  );
  fc.assert(property, { seed: 19, numRuns: 200 });
});
