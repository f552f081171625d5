// Whether a request may be sent, given what is spent and what requests in flight have reserved.
import {
  type Agent,
  agentOf,
  type Budget,
  type FleetState,
  isLive,
  lineageOf,
  noUsage,
  runOf,
  tokensOf,
  type Usage,
  type Workflow,
} from "../../protocol/index.ts";
import { formatCount, formatUsd } from "../../text/index.ts";

const LEAST_USD = 0.000_001;

export interface Amount {
  tokens: number;
  usd: number;
}

export interface Reservation extends Amount {
  agent: string;
}

export const amountOf = (usage: Usage): Amount => ({ tokens: tokensOf(usage), usd: usage.costUsd ?? 0 });

export type SpendVerdict =
  | { type: "go" }
  /** It fits unless the requests in flight cost what they reserved. */
  | { type: "wait" }
  | { type: "exhausted"; reason: string; exhausted?: Budget };

interface Account {
  name: string;
  unit: keyof Budget;
  limit: number | null | undefined;
  spent: number;
  format(amount: number): string;
  charge(reservation: Reservation): number;
  ofSession: boolean;
}

export function judgeSpend(
  state: FleetState,
  budget: Budget,
  wanted: Reservation,
  reserved: Iterable<Reservation>,
): SpendVerdict {
  let verdict: SpendVerdict = { type: "go" };
  for (const { name, limit, spent, format, charge, ofSession } of accountsOf(state, budget, wanted.agent)) {
    if (limit === null || limit === undefined) continue;
    if (spent + charge(wanted) > limit) {
      const figures = `${format(spent)} of ${format(limit)} spent, and the next request needs about ${format(charge(wanted))}`;
      const reason = `${name} ran out (${figures})${ofSession ? "; raise it with /budget to go on" : ""}`;
      return { type: "exhausted", reason, exhausted: ofSession ? budget : undefined };
    }
    if (
      [...reserved, ...heldElsewhere(state)].reduce((sum, other) => sum + charge(other), spent + charge(wanted)) > limit
    )
      verdict = { type: "wait" };
  }
  return verdict;
}

function accountsOf(state: FleetState, budget: Budget, id: string): Account[] {
  const session: Account[] = [
    {
      name: "the session's token budget",
      unit: "tokens",
      limit: budget.tokens,
      spent: tokensOf(state.usage),
      format: formatCount,
      charge: ({ tokens }) => tokens,
      ofSession: true,
    },
    {
      name: "the session's USD budget",
      unit: "usd",
      limit: budget.usd,
      spent: state.spentUsd,
      format: formatUsd,
      charge: ({ usd }) => usd,
      ofSession: true,
    },
  ];
  const own = lineageOf(state, id)
    .filter(isLive)
    .map(
      (owner): Account => ({
        name: `the token budget (max_tokens) of ${owner.ref}`,
        unit: "tokens",
        limit: runOf(owner).maxTokens,
        spent: runOf(owner).treeTokens,
        format: formatCount,
        charge: ({ agent, tokens }) => (lineageOf(state, agent).includes(owner) ? tokens : 0),
        ofSession: false,
      }),
    );
  return [...own, ...session];
}

export const isToppedUp = (before: Budget, now: Budget): boolean =>
  (["tokens", "usd"] as const).some((unit) => (now[unit] ?? Infinity) > (before[unit] ?? Infinity));

const unspent = (agent: string, share: Budget, spent: Amount): Reservation => ({
  agent,
  tokens: Math.max(0, (share.tokens ?? 0) - spent.tokens),
  usd: Math.max(0, (share.usd ?? 0) - spent.usd),
});

/** What is left of the shares of the background sessions and the workflows at work. */
const heldElsewhere = (state: FleetState): Reservation[] => [
  ...state.proxyIds.flatMap((id) => {
    const { session, usage } = runOf(agentOf(state, id));
    return session ? unspent(id, session.share, amountOf(usage)) : [];
  }),
  ...state.workflowOwnerIds.flatMap((id) => {
    const { workflow, usage } = agentOf(state, id);
    return workflow ? unspent(id, workflow.share, spentBy(workflow, usage)) : [];
  }),
];

/** `usage` is that of its map or agent. */
function spentBy({ usageBefore }: Pick<Workflow, "usageBefore">, usage: Usage): Amount {
  const [now, before] = [amountOf(usage), amountOf(usageBefore)];
  return { tokens: now.tokens - before.tokens, usd: Math.max(0, now.usd - before.usd) };
}

/** A background session gets a third of what is neither spent nor given to another, so that four leave the starter a fifth. */
export function shareOf(state: FleetState, { tokens, usd }: Budget, id?: string): Budget {
  const held = (unit: keyof Budget) =>
    heldElsewhere(state).reduce((sum, share) => sum + (share.agent === id ? 0 : share[unit]), 0);
  const own = id === undefined ? noUsage() : runOf(agentOf(state, id)).usage;
  return {
    tokens: tokens && tokensOf(own) + Math.max(1, Math.floor((tokens - tokensOf(state.usage) - held("tokens")) / 3)),
    usd: usd && (own.costUsd ?? 0) + Math.max(LEAST_USD, (usd - state.spentUsd - held("usd")) / 3),
  };
}

/** The part of what is free that a workflow holds. A map that no chat goes on beside can have it all. */
function partFor({ map, runs }: Agent): number {
  const { status, by } = runs.at(-1) ?? {};
  if (status === "paused") return 0;
  return map ? (by === "program" ? 1 : 0.9) : 1 / 8;
}

/**
 * The share that a workflow is to have now, where one of its runs `needs` so much for its next request. It stays as it is
 * until half is spent. One that cannot be given enough holds nothing, so that the leftovers of several add up.
 */
export function workflowShare(state: FleetState, budget: Budget, owner: Agent, needs?: Amount): Budget {
  const { workflow = { share: undefined, usageBefore: owner.usage } } = owner;
  const spent = spentBy(workflow, owner.usage);
  const others = heldElsewhere(state).filter(({ agent }) => agent !== owner.id);
  const accounts = accountsOf(state, budget, runOf(owner).parent ?? state.mainId);
  function shareIn(unit: keyof Budget): number | null {
    const rooms = accounts
      .filter((account) => account.unit === unit)
      .map(({ limit, spent, charge }) =>
        others.reduce((room, other) => room - charge(other), (limit ?? Infinity) - spent),
      );
    const [room, least] = [Math.max(0, Math.min(...rooms)), needs?.[unit] ?? 0];
    if (room === Infinity) return null;
    const target = room < least ? 0 : Math.min(room, Math.max(room * partFor(owner), 2 * least));
    const present = workflow.share?.[unit] ?? Infinity;
    const held = present - spent[unit];
    const isEnough = held >= Math.min(target, Math.max(target / 2, least));
    return isEnough && held <= (target > 0 ? room : 0) + LEAST_USD ? present : spent[unit] + target;
  }
  return { tokens: shareIn("tokens"), usd: shareIn("usd") };
}
