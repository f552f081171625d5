// Drives a real session. Every reply waits until a move lets it through, so the moves decide the order of things.

import fc from "fast-check";
import { FlotillaError, type ScriptedReply, type ScriptedRequest } from "flotilla-agents";
import { expect, test } from "vitest";
import type { Fact } from "../../src/protocol/index.ts";
import { fail, look, peakOf, resultsOf, write } from "../support/fleet.ts";
import { stored } from "../support/journal.ts";
import { call, count, delegate, openFleet, together } from "../support/library.ts";

const task = fc.record({
  role: fc.constantFrom("worker", "worker", "writer", "finder", "broken", "asker", "lead", "boss"),
  background: fc.boolean(),
  paths: fc.constantFrom(undefined, undefined, ["src"], ["src/a"], ["docs"]),
});
const agent = fc.constantFrom("a1", "a2", "a3", "a4", "a5", "a6", "all");
const move = fc.oneof(
  { weight: 8, arbitrary: fc.record({ kind: fc.constant("reply"), which: fc.nat(9) }) },
  {
    weight: 2,
    arbitrary: fc.record({ kind: fc.constant("send"), tasks: fc.array(task, { maxLength: 3 }), waits: fc.boolean() }),
  },
  { weight: 6, arbitrary: fc.record({ kind: fc.constantFrom("pause", "resume", "resume", "stop", "steer"), agent }) },
  {
    weight: 3,
    arbitrary: fc.record({
      kind: fc.constantFrom("/halt", "/stop", "reopen", "/bg current", "/budget 1", "/budget off"),
    }),
  },
);
const voyage = fc.record({
  limit: fc.integer({ min: 1, max: 3 }),
  first: fc.array(task, { minLength: 2, maxLength: 4 }),
  // With no breath between two moves, the second lands in the middle of what the first set off.
  moves: fc.array(fc.tuple(move, fc.option(fc.nat(30), { freq: 2 })), { maxLength: 30, size: "max" }),
});
type Voyage = typeof voyage extends fc.Arbitrary<infer Value> ? Value : never;

const ROLES: Record<string, (ScriptedReply | typeof fail)[]> = {
  worker: [look],
  writer: [together(write("src/a/file.txt"), look)],
  finder: [call("send_message", { to: "parent", text: "a finding" })],
  broken: [look, fail],
  asker: [call("ask_user", { question: "Well?" })],
  lead: [together(delegate("worker"), delegate("writer", { paths: ["src/a"] }))],
  boss: [together(delegate("finder", { background: false }), delegate("writer"), call("wait_agents"), look)],
};

const breathe = () => new Promise(setImmediate);

async function sail({ limit, first, moves }: Voyage) {
  const held: (() => void)[] = [];
  const orders: ReturnType<typeof call>[] = [];
  let isHolding = true;
  const turn = () => isHolding && new Promise<void>((resolve) => held.push(resolve));
  const play =
    (role: string) =>
    async ({ step }: ScriptedRequest) => {
      await turn();
      const reply = ROLES[role]?.[step] ?? "done";
      return typeof reply === "function" ? reply() : reply;
    };
  const main = async () => {
    const reply = orders.shift() ?? "ok";
    await turn();
    return reply;
  };
  const fleet = await openFleet(
    { main, ...Object.fromEntries(Object.keys(ROLES).map((role) => [role, play(role)])) },
    {
      limits: { maxRequests: 100 },
      settings: { subagents: { maxConcurrent: limit, maxDepth: 2 }, questions: { agentTimeout: "20ms" } },
    },
  );
  let { session } = fleet;
  const steers: string[] = [];

  function send(tasks: Voyage["first"], waits: boolean) {
    const calls = tasks.map(({ role, ...input }) => delegate(role, input));
    orders.push(together(look, ...calls, ...(waits ? [call("wait_agents")] : [])));
    session.send("go").catch(() => {});
  }
  async function command(text: string): Promise<boolean> {
    const refusal = await session.command(text).catch((error: unknown) => error);
    if (typeof refusal !== "string") expect(refusal).toBeInstanceOf(FlotillaError);
    return typeof refusal === "string";
  }

  send(first, false);
  await breathe();
  held.shift()?.();
  await breathe();
  for (const [index, [move, ticks]] of moves.entries()) {
    if (move.kind === "reply") held.splice(move.which % held.length, 1)[0]?.();
    else if (move.kind === "send") send(move.tasks, move.waits);
    else if (move.kind === "steer") {
      if (await command(`/agents steer ${move.agent} <steer ${index}>`)) steers.push(`<steer ${index}>`);
    } else if ("agent" in move) await command(`/agents ${move.kind} ${move.agent}`);
    else if (move.kind === "reopen") {
      await session.close();
      session = await fleet.open({ resume: session.id });
      await session.command("/agents");
    } else await command(move.kind);
    if (ticks === null) await breathe();
    for (let tick = 0; tick < (ticks ?? 0); tick++) await null;
  }

  isHolding = false;
  orders.length = 0;
  for (const release of held) release();
  await session.settle();
  // What the user paused, halted or starved has to be let go before all can end.
  await session.command("/budget off");
  await session.command("/agents resume all");
  const report = await session.send("finish");
  await session.close();
  return { report, steers, home: fleet.home };
}

/** All that each agent was told, by its id. */
function toldTo(events: readonly Fact[]): Map<string, string> {
  const told = new Map<string, string>();
  const add = (id: string, text: string) => told.set(id, `${told.get(id) ?? ""}\n${text}`);
  for (const event of events) {
    if (event.type === "call_ended") add(event.agent, event.text);
    if (event.type === "message_added") for (const { text } of event.blocks) add(event.agent, text);
  }
  return told;
}

/** How many results each parent is owed by each child. */
function debtsIn(events: readonly Fact[]) {
  const debts = new Map<string, { parent: string; child: string; runs: number }>();
  for (const event of events) {
    if (event.type !== "run_started" && event.type !== "agent_backgrounded") continue;
    const [parent, child] = [event.type === "run_started" ? event.spec.parent : event.successor, event.agent];
    if (!parent) continue;
    debts.set(parent + child, { parent, child, runs: (debts.get(parent + child)?.runs ?? 0) + 1 });
  }
  return [...debts.values()];
}

test("whatever the user does, the fleet settles within its limit, and each result and steer arrives once", async () => {
  await fc.assert(
    fc.asyncProperty(voyage, async (plan) => {
      const { report, steers, home } = await sail(plan);
      const events = stored(home);
      const told = toldTo(events);
      const agentOf = (id: string) => report.agents.find((each) => each.id === id);

      expect(report.status).toBe("completed");
      expect(report.agents.filter(({ status }) => !["completed", "failed", "stopped"].includes(status))).toEqual([]);
      for (const { reason } of report.agents.filter(({ status }) => status === "failed"))
        expect(reason).toContain("the model broke");
      expect(peakOf(home)).toBeLessThanOrEqual(plan.limit);

      for (const { parent, child, runs } of debtsIn(events)) {
        const arrived = resultsOf(agentOf(child)?.ref ?? "", told.get(parent) ?? "");
        // A parent that was cut short has no request left in which to read it.
        if (agentOf(parent)?.reason) expect(arrived).toBeLessThanOrEqual(runs);
        else expect(arrived).toBe(runs);
      }
      const everything = [...told.values()].join("\n");
      for (const steer of steers) expect(count(everything, steer), steer).toBe(1);
    }),
    { seed: 1, numRuns: 80, timeout: 10_000 },
  );
});
