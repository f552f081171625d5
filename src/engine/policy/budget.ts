// Whether a request may be sent, given what is spent and what requests in flight have reserved.
import {
  agentOf,
  type Budget,
  type FleetState,
  isLive,
  lineageOf,
  noUsage,
  runOf,
  tokensOf,
} from "../../protocol/index.ts";
import { formatCount, formatUsd } from "../../text/index.ts";

const LEAST_USD = 0.000_001;

export interface Reservation {
  agent: string;
  tokens: number;
  usd: number;
}

export type SpendVerdict =
  | { type: "go" }
  /** It fits unless the requests in flight cost what they reserved. */
  | { type: "wait" }
  | { type: "exhausted"; reason: string; exhausted?: Budget };

interface Account {
  name: string;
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
      [...reserved, ...heldBySessions(state)].reduce((sum, other) => sum + charge(other), spent + charge(wanted)) >
      limit
    )
      verdict = { type: "wait" };
  }
  return verdict;
}

function accountsOf(state: FleetState, budget: Budget, id: string): Account[] {
  const session: Account[] = [
    {
      name: "the session's token budget",
      limit: budget.tokens,
      spent: tokensOf(state.usage),
      format: formatCount,
      charge: ({ tokens }) => tokens,
      ofSession: true,
    },
    {
      name: "the session's USD budget",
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

/** What is left of the shares of the background sessions at work. */
const heldBySessions = (state: FleetState): Reservation[] =>
  state.proxyIds.flatMap((id) => {
    const { session, usage } = runOf(agentOf(state, id));
    const left = (share: number | null, spent: number) => Math.max(0, (share ?? 0) - spent);
    return session
      ? {
          agent: id,
          tokens: left(session.share.tokens, tokensOf(usage)),
          usd: left(session.share.usd, usage.costUsd ?? 0),
        }
      : [];
  });

/** A background session gets a third of what is neither spent nor given to another, so that four leave the starter a fifth. */
export function shareOf(state: FleetState, { tokens, usd }: Budget, id?: string): Budget {
  const held = (unit: keyof Budget) =>
    heldBySessions(state).reduce((sum, share) => sum + (share.agent === id ? 0 : share[unit]), 0);
  const own = id === undefined ? noUsage() : runOf(agentOf(state, id)).usage;
  return {
    tokens: tokens && tokensOf(own) + Math.max(1, Math.floor((tokens - tokensOf(state.usage) - held("tokens")) / 3)),
    usd: usd && (own.costUsd ?? 0) + Math.max(LEAST_USD, (usd - state.spentUsd - held("usd")) / 3),
  };
}
