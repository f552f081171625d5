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

/** A map that was cut short of its limit keeps that, so that a crash does not turn a trial into the whole. */
export const limitOnResuming = (map: MapState): number => (finishedOf(map) < map.limit ? map.limit : map.spec.total);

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
  const scale = (count + left) / count;
  const scaled = (key: keyof Usage) => Math.max(agent.usage[key] ?? 0, (usage[key] ?? 0) * scale);
  return {
    usage: {
      inputTokens: Math.round(scaled("inputTokens")),
      outputTokens: Math.round(scaled("outputTokens")),
      costUsd: usage.costUsd === null ? null : scaled("costUsd"),
    },
    leftMs: Math.round(Math.ceil(left / map.concurrency) * (ms / count)),
  };
}
