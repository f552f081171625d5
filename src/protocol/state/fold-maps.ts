// Folds a map's progress into the fleet's state, which holds only the items that have not finished.

import type { DurableEvent } from "../events.ts";
import { mapIdOf } from "../maps.ts";
import { addUsage, noUsage, tokensOf } from "../usage.ts";
import { type Agent, activeMsOf, agentOf, type FleetState, newItem, runOf } from "./fleet.ts";
import { mapOf, mapOfItem } from "./maps.ts";

type EventOf<Type> = Extract<DurableEvent, { type: Type }>;

function remove(list: string[], id: string): void {
  const index = list.indexOf(id);
  if (index >= 0) list.splice(index, 1);
}

/** How long the map has been running. Its clock moves with its items, since it has few events of its own. */
function advanceClock(map: Agent, at: number): number {
  const run = runOf(map);
  Object.assign(run, { activeMs: activeMsOf(run, at), clockAt: at });
  return map.runs.reduce((sum, { activeMs }) => sum + activeMs, 0);
}

export function createMap(state: FleetState, agent: Agent, { seq, spec }: EventOf<"map_created">): void {
  state.mapIds.push(agent.id);
  agent.map = {
    seq,
    spec,
    next: 0,
    limit: 0,
    concurrency: 1,
    activeIds: [],
    cutShortIds: [],
    counts: { completed: 0, incomplete: 0, failed: 0, stopped: 0 },
    failuresInARow: 0,
    sample: { count: 0, ms: 0, usage: noUsage() },
  };
}

export function changeMap(state: FleetState, agent: Agent, event: EventOf<"map_changed">): void {
  const map = mapOf(agent);
  const run = runOf(agent);
  const { limit, retry, concurrency = map.concurrency, output = map.output } = event;
  const { model = run.model, maxSteps = run.maxSteps, maxTokens = map.spec.maxTokens } = event;
  if (limit !== undefined) {
    if (run.by === "agent") state.turn.runs += Math.max(0, limit - map.limit);
    Object.assign(map, { limit, isTrial: event.isTrial });
  }
  if (retry) map.retry = { left: retry.count, from: retry.from, seq: event.seq };
  if (retry || limit !== undefined) map.failuresInARow = 0;
  Object.assign(map, { concurrency, output, spec: { ...map.spec, maxTokens } });
  Object.assign(run, { model, maxSteps });
}

export function startItem(state: FleetState, { agent: id, index, earlier, at }: EventOf<"item_started">): void {
  const parent = agentOf(state, mapIdOf(id));
  const map = mapOf(parent);
  const fresh = newItem(parent, id, advanceClock(parent, at));
  state.agents[id] = Object.assign(state.agents[id] ?? fresh, { item: fresh.item, usage: earlier?.usage ?? noUsage() });
  if (!earlier) map.next = Math.max(map.next, index + 1);
  else {
    map.counts[earlier.status] -= 1;
    if (map.retry) Object.assign(map.retry, { left: map.retry.left - 1, from: index + 1 });
  }
}

export function activateItem(state: FleetState, item: Agent): void {
  const { activeIds, cutShortIds } = mapOfItem(state, item);
  remove(cutShortIds, item.id);
  if (!activeIds.includes(item.id)) activeIds.push(item.id);
}

export function cutItemShort(state: FleetState, item: Agent): void {
  const { activeIds, cutShortIds } = mapOfItem(state, item);
  remove(activeIds, item.id);
  cutShortIds.push(item.id);
}

export function endItem(state: FleetState, item: Agent, { outcome, isUnfit, at }: EventOf<"item_ended">): void {
  const parent = agentOf(state, mapIdOf(item.id));
  const map = mapOf(parent);
  const { status, reason } = outcome;
  const { count, ms, usage } = map.sample;
  const elapsedMs = advanceClock(parent, at) - (item.item?.startedMs ?? 0);
  // A worker may have finished it long before it was collected.
  const tookMs = runOf(item).remote ? runOf(item).activeMs : elapsedMs;
  const spent = item.runs.flatMap((run) => (tokensOf(run.usage) > 0 ? run.usage : []));
  remove(map.activeIds, item.id);
  map.counts[status] += 1;
  // One that was refused at once says nothing about what the rest will take.
  if (spent.length > 0) map.sample = { count: count + 1, ms: ms + tookMs, usage: spent.reduce(addUsage, usage) };
  if (status === "completed") map.failuresInARow = 0;
  else if (status !== "stopped" && !isUnfit)
    Object.assign(map, { failuresInARow: map.failuresInARow + 1, lastFailure: reason ?? status });
  if (item.worktree) return;
  for (const job of item.runs.flatMap(({ jobs }) => jobs)) delete state.jobs[job];
  delete state.agents[item.id];
}
