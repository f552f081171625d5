// A map's progress in words and figures.

import {
  type Agent,
  type FleetState,
  failuresOf,
  finishedOf,
  isLive,
  type Json,
  mapOf,
  pendingOf,
  projectionOf,
  tokensOf,
  type Usage,
} from "../protocol/index.ts";
import { formatCompact, formatCount, formatDuration, formatUsd, oneLine } from "../text/index.ts";
import { isRecord } from "../util/index.ts";
import { awaitsWorker, remoteItemsOf } from "./workers.ts";

/** In dollars where the price is known. */
export const formatCost = (usage: Usage): string =>
  usage.costUsd === null ? `${formatCompact(tokensOf(usage))} tokens` : formatUsd(usage.costUsd);

/** In a line, a record by its values. */
export function describeItem(item: Json): string {
  const values = isRecord(item) ? Object.values(item) : [item];
  const texts = values.map((value) => (typeof value === "string" ? value : JSON.stringify(value)));
  return oneLine(texts.filter(Boolean).join(" · "), 80);
}

/** As in `118 completed, 2 failed, 8 running, 372 pending`. With the state, it tells apart the items that wait for a worker. */
export function describeCounts(agent: Agent, state?: FleetState): string {
  const map = mapOf(agent);
  const { completed, failed, incomplete, stopped } = map.counts;
  const waiting = state ? remoteItemsOf(state, agent).filter(awaitsWorker).length : 0;
  const active = {
    [agent.runs.at(-1)?.status === "paused" ? "paused" : "running"]: map.activeIds.length - waiting,
    "waiting for a worker": waiting,
  };
  return Object.entries({ completed, failed, incomplete, stopped, ...active, pending: pendingOf(map) })
    .flatMap(([status, count]) => (count > 0 || status === "completed" ? `${formatCount(count)} ${status}` : []))
    .join(", ");
}

/** As in `120/500, 2 failed`, where `failed` stands for every end but `completed`. */
export function describeProgress(agent: Agent): string {
  const map = mapOf(agent);
  const failures = failuresOf(map) > 0 ? `, ${formatCount(failuresOf(map))} failed` : "";
  return `${formatCount(finishedOf(map))}/${formatCount(map.spec.total)}${failures}`;
}

export function progressBar(agent: Agent, width: number): string {
  const map = mapOf(agent);
  const filled = Math.floor((finishedOf(map) / map.spec.total) * width);
  return "█".repeat(filled) + "░".repeat(width - filled);
}

/** As in `$0.42 so far, about $1.75 in all, 3m 20s left`. */
export function describeSpend(agent: Agent): string {
  const projection = projectionOf(agent);
  if (!projection) return formatCost(agent.usage);
  const left = isLive(agent) ? `, ${roughly(projection.leftMs)} left` : "";
  return `${formatCost(agent.usage)} so far, about ${formatCost(projection.usage)} in all${left}`;
}

/** A sentence, or nothing until an item has finished and once all have. */
export function describeProjection(agent: Agent): string {
  const projection = projectionOf(agent);
  if (!projection) return "";
  const { usage, leftMs } = projection;
  return `At this rate, the whole map is projected to cost about ${formatCost(usage)}, and the rest to take about ${roughly(leftMs)}.`;
}

/** A sentence on what is known before any request. */
export const describeEstimate = (agent: Agent): string =>
  `The prompts of their first requests alone come to about ${formatCost(mapOf(agent).spec.estimate)}.`;

function roughly(ms: number): string {
  const unit = ms < 600_000 ? 1000 : 60_000;
  return formatDuration(Math.max(1, Math.round(ms / unit)) * unit);
}
