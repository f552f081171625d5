// Waiting for other agents, without a request and without a slot.

import type { AgentRun } from "../../display/index.ts";
import { type Agent, agentOf, callKey, hasHeldAgents, isLive, isSteer, runOf, wakes } from "../../protocol/index.ts";
import type { PendingCall } from "../journal/index.ts";
import type { RunContext } from "../loop/index.ts";
import { areStuck, isStuck, waitingForAgents } from "../policy/index.ts";

/** An agent that is asking its waiting parent would wait for it in turn. */
const isAsked = ({ inbox }: Agent): boolean => inbox.some(({ kind }) => kind === "question");

/** Resolves when the child's run has ended, or when its parent is needed elsewhere. */
export async function awaitRun(run: RunContext, { agent: child, run: awaited }: AgentRun): Promise<void> {
  const { state, agent: parent, context } = run;
  const holdsResult = ({ call, result }: PendingCall) => {
    const spawn = result && state.spawns[callKey(parent.id, call.id)];
    return spawn && !isLive(agentOf(state, spawn.agent));
  };
  const mustBeTold = () =>
    awaited.waiting?.on === "claim" || parent.inbox.some(wakes) || [...context.pending.values()].some(holdsResult);
  const isOver = () =>
    awaited !== runOf(child) || !isLive(child) || isAsked(parent) || (isStuck(state, child) && mustBeTold());
  if (isOver()) return;
  await run.wait(waitingForAgents([child]), async () => {
    while (!isOver()) {
      await run.until(() => isOver() || isStuck(state, child), { about: [child.id] });
      // From here on, the end of any other call of the reply is a reason to stop waiting.
      await run.until(() => isOver() || !isStuck(state, child));
    }
  });
}

export async function awaitAgents(
  run: RunContext,
  targets: readonly Agent[],
  { timeoutMs, resumed }: { timeoutMs?: number; resumed: boolean },
): Promise<void> {
  const { state, agent: waiter } = run;
  // The last in a queue is the likeliest to be live still, and nobody is stuck unless somebody is paused or halted.
  const liveIds = () => targets.flatMap((target) => (isLive(target) ? target.id : []));
  const allStuck = () => hasHeldAgents(state) && areStuck(state, liveIds());
  const hasResults = () => waiter.inbox.some(({ kind }) => kind === "result");
  // A pause alone is no reason to spend a request, but it must not hold back the results of others.
  const isOver = () =>
    !targets.findLast(isLive) || waiter.inbox.some(isSteer) || isAsked(waiter) || (hasResults() && allStuck());
  if (isOver() || (!resumed && allStuck())) return;
  const deadline = timeoutMs === undefined ? undefined : Date.now() + timeoutMs;
  const about = [waiter, ...targets].map(({ id }) => id);
  await run.wait(waitingForAgents(targets.filter(isLive), deadline), () => run.until(isOver, { deadline, about }));
}
