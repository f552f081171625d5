// Waiting for other agents, without a request and without a slot.
import {
  type Agent,
  agentOf,
  callKey,
  isLive,
  isSteer,
  type Run,
  runOf,
  type Waiting,
  wakes,
} from "../../protocol/index.ts";
import { firstFew } from "../../text/index.ts";
import type { PendingCall } from "../journal/index.ts";
import type { Host } from "../loop/index.ts";
import { isStuck } from "../policy/index.ts";

const MOST_NAMED = 6;

export function waitingForAgents(agents: readonly Agent[], until?: number): Waiting {
  const text = firstFew(
    agents.map(({ ref }) => ref),
    MOST_NAMED,
  );
  return { on: "agents", text, agents: agents.map(({ id }) => id), until };
}

/** An agent that is asking its waiting parent would wait for it in turn. */
const isAsked = ({ inbox }: Agent): boolean => inbox.some(({ kind }) => kind === "question");

export async function awaitRun(host: Host, child: Agent, run: Run): Promise<void> {
  const { ledger, signal } = host;
  const parent = agentOf(ledger.state, host.id);
  const holdsResult = ({ call, result }: PendingCall) => {
    const spawn = result && ledger.state.spawns[callKey(parent.id, call.id)];
    return spawn && !isLive(agentOf(ledger.state, spawn.agent));
  };
  const mustBeTold = () =>
    run.waiting?.on === "claim" || parent.inbox.some(wakes) || ledger.contextOf(parent.id).pending.some(holdsResult);
  const isOver = () =>
    run !== runOf(child) || !isLive(child) || isAsked(parent) || (isStuck(ledger.state, child) && mustBeTold());
  if (!isOver()) await host.wait(waitingForAgents([child]), () => ledger.until(isOver, signal));
}

export async function awaitAgents(
  host: Host,
  targets: readonly Agent[],
  { timeoutMs, resumed }: { timeoutMs?: number; resumed: boolean },
): Promise<void> {
  const { ledger, signal } = host;
  const waiter = agentOf(ledger.state, host.id);
  const allStuck = () => targets.filter(isLive).every((target) => isStuck(ledger.state, target));
  const hasResults = () => waiter.inbox.some(({ kind }) => kind === "result");
  // A pause alone is no reason to spend a request, but it must not hold back the results of others.
  const isOver = () =>
    !targets.some(isLive) || waiter.inbox.some(isSteer) || isAsked(waiter) || (hasResults() && allStuck());
  if (isOver() || (!resumed && allStuck())) return;
  const deadline = timeoutMs === undefined ? undefined : Date.now() + timeoutMs;
  await host.wait(waitingForAgents(targets.filter(isLive), deadline), () => ledger.until(isOver, signal, deadline));
}
