// The questions that everyone asks of a map.

import { mapIdOf } from "../maps.ts";
import type { Usage } from "../usage.ts";
import { type Agent, agentOf, type FleetState, type MapState } from "./fleet.ts";

export function mapOf({ map, ref }: Agent): MapState {
  if (!map) throw new Error(`${ref} is not a map`);
  return map;
}

export const mapOfItem = (state: FleetState, { id }: Agent): MapState => mapOf(agentOf(state, mapIdOf(id)));

export const mapsOf = (state: FleetState): Agent[] => state.mapIds.map((id) => agentOf(state, id));

export const failuresOf = ({ counts }: MapState): number => counts.failed + counts.incomplete + counts.stopped;

export const finishedOf = (map: MapState): number => map.counts.completed + failuresOf(map);

export const pendingOf = (map: MapState): number => map.spec.total - finishedOf(map) - map.activeIds.length;

/** It stopped before it had done what it was last asked to, which may be less than the whole list. */
export const isCutShort = (map: MapState): boolean => finishedOf(map) < map.limit || Boolean(map.retry?.left);

export interface Projection {
  /** Of the whole map, what is spent included. */
  usage: Usage;
  leftMs: number;
}

/** What the map will come to if the rest go as the finished items did. Undefined until there is one, and once all are. */
export function projectionOf(agent: Agent): Projection | undefined {
  const map = mapOf(agent);
  const { count, ms, usage } = map.sample;
  const left = map.spec.total - finishedOf(map) + (map.retry?.left ?? 0);
  if (count === 0 || left === 0) return undefined;
  const toStart = Math.max(0, left - map.activeIds.length);
  function scaled(key: keyof Usage): number {
    const each = (usage[key] ?? 0) / count;
    // The items at work may have cost more than the average already.
    return Math.max(each * (count + left), (agent.usage[key] ?? 0) + each * toStart);
  }
  return {
    usage: {
      inputTokens: Math.round(scaled("inputTokens")),
      outputTokens: Math.round(scaled("outputTokens")),
      costUsd: usage.costUsd === null ? null : scaled("costUsd"),
    },
    leftMs: Math.round(Math.ceil(left / map.concurrency) * (ms / count)),
  };
}
