import fc from "fast-check";
import { expect, test } from "vitest";
import { covers, judgeWrite, overlap, Scheduler } from "../../../src/engine/policy/index.ts";
import { type Agent, agentOf, isLive, lineageOf, liveSubagents, runOf } from "../../../src/protocol/index.ts";
import { newFleet, pick } from "../../support/fleet-state.ts";

const seeded = { seed: 1, numRuns: 300 };
const FOLDERS = ["", "a/", "b/", "ab/", "a/a/", "a/b/", "b/a/", "v1.2/", "a/v1.2/"];
const FILES = FOLDERS.flatMap((folder) => ["x.ts", "y.md", "x.test.ts", ".env"].map((name) => folder + name));
const entry = fc
  .tuple(
    fc.array(fc.constantFrom("a", "b", "ab", "*", "**", "a*", "{a,b}", "{a/b,b}", "[ab]", "?"), { maxLength: 2 }),
    fc.constantFrom("", "", "v1.2", "x.ts", "*.ts", "*.md", "*.test.ts", "x.*", "*.{ts,md}", ".env"),
  )
  .map(([folders, last]) => [...folders, last].filter(Boolean).join("/") || ".");

test("two scopes that cover the same file overlap, whichever way round", () => {
  const known: Record<string, string[]> = {};
  const filesOf = (scope: string) => (known[scope] ??= FILES.filter((file) => covers([scope], file)));
  fc.assert(
    fc.property(entry, entry, (one, other) => {
      expect(overlap([one], [other])).toBe(overlap([other], [one]));
      if (!overlap([one], [other])) expect(filesOf(one).filter((file) => covers([other], file))).toEqual([]);
    }),
    { ...seeded, numRuns: 1500 },
  );
});

test("plain paths overlap only when one lies in the other", () => {
  const plain = fc.constantFrom(...FILES, ...FOLDERS.slice(1).map((folder) => folder.slice(0, -1)));
  fc.assert(
    fc.property(plain, plain, (one, other) => {
      const isNested = `${one}/`.startsWith(`${other}/`) || `${other}/`.startsWith(`${one}/`);
      expect(overlap([one], [other])).toBe(isNested);
    }),
    seeded,
  );
});

const tree = fc.array(
  fc.record({
    parent: fc.nat(9),
    path: fc.option(fc.constantFrom("a", "b", "a/a", "a/b", "b/a"), { nil: undefined, freq: 3 }),
    fate: fc.constantFrom("works", "works", "works", "paused", "halted"),
  }),
  { minLength: 2, maxLength: 8 },
);

function grow(members: typeof tree extends fc.Arbitrary<infer Value> ? Value : never) {
  const fleet = newFleet();
  const { state, main, add, run, apply, end } = fleet;
  const working = () => [main, ...liveSubagents(state).filter((agent) => runOf(agent).status === "running")];
  const holders: Agent[] = [];
  for (const { parent, path, fate } of members) {
    const agent = add({ paths: path && [path] }, pick(working(), parent));
    if (!new Scheduler(state).plan({ maxConcurrent: 99, maxBackground: 99 }).start.includes(agent)) continue;
    run(agent);
    if (path) holders.push(agent);
    if (fate === "paused") apply({ type: "status_changed", agent: agent.id, status: "paused" });
    if (fate === "halted") end(agent, true);
  }
  return { ...fleet, working, holders };
}

test("a write is free exactly when it is in every scope above the writer and in nobody else's claim", () => {
  fc.assert(
    fc.property(tree, fc.constantFrom(...FILES), (members, file) => {
      const { state, main, working, holders } = grow(members);
      const holds = (agent: Agent) => runOf(agent).paths?.some((path) => file.startsWith(`${path}/`)) ?? true;
      for (const writer of working()) {
        const family = lineageOf(state, writer.id);
        const inTheWay = holders.filter((holder) => holds(holder) && !family.includes(holder));
        const verdict = judgeWrite(state, writer, file);
        expect(verdict.type === "free").toBe(family.every(holds) && inTheWay.length === 0);
        if (verdict.type !== "wait") continue;
        const holder = agentOf(state, verdict.waiting.agents?.[0] ?? "");
        expect(writer).not.toBe(main);
        expect(inTheWay).toContain(holder);
        expect(isLive(holder) && runOf(holder).status).toBe("running");
      }
    }),
    seeded,
  );
});

test("a writer is never made to wait for a holder that waits for it, however long the chain", () => {
  fc.assert(
    fc.property(fc.nat(5), fc.boolean(), (links, closesTheRing) => {
      const { state, add, run, apply } = newFleet();
      const [writer, holder] = [add(), add({ paths: ["a"] })];
      const chain = [holder, ...Array.from({ length: links }, () => add()), closesTheRing ? writer : add()];
      for (const agent of liveSubagents(state)) run(agent);
      chain.reduce((waiter, awaited) => {
        const waiting = { on: "agents" as const, text: awaited.ref, agents: [awaited.id] };
        apply({ type: "status_changed", agent: waiter.id, status: "waiting", waiting });
        return awaited;
      });
      expect(judgeWrite(state, writer, "a/x.ts")).toMatchObject(
        closesTheRing ? { type: "refuse", reason: expect.stringMatching(/a2 .*deadlock/) } : { type: "wait" },
      );
    }),
    { ...seeded, numRuns: 40 },
  );
});
