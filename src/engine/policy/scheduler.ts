// Who runs next.
import {
  type Agent,
  agentOf,
  type ChatMode,
  type FleetState,
  hasEnded,
  labelOf,
  liveSubagents,
  type Run,
  runNumbered,
  runOf,
  type Waiting,
} from "../../protocol/index.ts";
import { claimHolders, claimInTheWay, waitingForClaim } from "./claims.ts";

export interface Slots {
  maxConcurrent: number;
  maxBackground: number;
}

export interface Schedule {
  start: Agent[];
  /** Those that stay queued, with the agents or the claim that they wait for, if it is not just a slot. */
  stay: { agent: Agent; waiting?: Waiting }[];
  /** Those that can never start, and why. */
  fail: { agent: Agent; reason: string; outage?: boolean }[];
}

export const MODE_CONCURRENCY: Readonly<Record<ChatMode, number>> = { standard: 2, fast: 5, max: 4 };
export const WITH_A_COMPUTER = 5;
export const MOST_AN_AGENT_MAY_SET = 10;

const MEMORY_FOR_AN_AGENT = 512 * 1024 * 1024;

export const autoConcurrency = (cores: number, availableBytes: number): number =>
  Math.max(1, Math.min(10, Math.max(2, Math.floor(2 * cores)), Math.floor(availableBytes / MEMORY_FOR_AN_AGENT)));

/** Waiting for the model keeps the slot: starting another agent would only add to the crowd. */
export const holdsSlot = ({ status, waiting, session }: Run): boolean =>
  !session && (status === "running" || waiting?.on === "model");

export function schedule(state: FleetState, { maxConcurrent, maxBackground }: Slots): Schedule {
  const live = liveSubagents(state);
  const running = live.map(runOf).filter(holdsSlot);
  const holders = claimHolders(state);
  const plan: Schedule = { start: [], stay: [], fail: [] };
  for (const agent of live) {
    const run = runOf(agent);
    if (run.status !== "queued") continue;
    if (run.session) {
      plan.start.push(agent);
      continue;
    }
    const unmet = unmetAfter(state, run);
    if (unmet) {
      if ("reason" in unmet) plan.fail.push({ agent, ...unmet });
      else plan.stay.push({ agent, waiting: unmet });
      continue;
    }
    const holder = claimInTheWay(state, agent, holders);
    const full =
      running.length >= maxConcurrent ||
      (run.background && running.filter((other) => other.background).length >= maxBackground);
    if (holder || full) {
      plan.stay.push({ agent, waiting: holder && waitingForClaim(holder) });
      continue;
    }
    plan.start.push(agent);
    running.push(run);
    if (run.paths) holders.push(agent);
  }
  return plan;
}

function unmetAfter(
  state: FleetState,
  { after = [] }: Run,
): Waiting | { reason: string; outage?: boolean } | undefined {
  const open = after.flatMap(({ agent: id, run }) => {
    const agent = agentOf(state, id);
    const { status, outage } = runNumbered(agent, run);
    return status === "completed" ? [] : { agent, status, outage };
  });
  const lost = open.find(({ status }) => hasEnded(status));
  if (lost) {
    const reason = `it was to start after ${labelOf(lost.agent)}, which did not complete (${lost.status})`;
    return { reason, outage: lost.outage };
  }
  if (open.length === 0) return undefined;
  return {
    on: "agents",
    text: open.map(({ agent }) => agent.ref).join(", "),
    agents: open.map(({ agent }) => agent.id),
  };
}
