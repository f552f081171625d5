// Who waits for whom.
import { type Agent, agentOf, type FleetState, isLive, runOf } from "../../protocol/index.ts";

const awaitedBy = (state: FleetState, agent: Agent): Agent[] =>
  (runOf(agent).waiting?.agents ?? []).map((id) => agentOf(state, id));

export function waitsFor(state: FleetState, waiter: Agent, target: Agent, path: readonly Agent[] = []): boolean {
  if (path.includes(waiter)) return false;
  return awaitedBy(state, waiter).some((next) => next === target || waitsFor(state, next, target, [...path, waiter]));
}

/** It cannot go on until the user acts: it is paused or halted, or all that it waits for is. */
export function isStuck(state: FleetState, agent: Agent, path: readonly Agent[] = []): boolean {
  const { status, holdsClaim, waiting } = runOf(agent);
  if (!isLive(agent)) return holdsClaim;
  if (status === "paused" || path.includes(agent)) return true;
  if (!waiting || waiting.until) return false;
  const awaited = awaitedBy(state, agent).filter((other) => isLive(other) || waiting.on === "claim");
  return awaited.length > 0 && awaited.every((other) => isStuck(state, other, [...path, agent]));
}
