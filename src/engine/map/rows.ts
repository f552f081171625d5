// A map's rows: the stored outcome of each finished item, and the present state of the rest.

import {
  type Agent,
  FAILURES,
  type FleetState,
  type ItemFilter,
  indexOfItem,
  isLive,
  itemIdOf,
  type MapRow,
  type MapState,
  mapOf,
  noUsage,
  reasonOf,
  runOf,
} from "../../protocol/index.ts";
import { jsonIn } from "../../util/index.ts";
import type { StoredItem, StoredSession } from "../journal/index.ts";

export interface RowQuery {
  from: number;
  limit: number;
  filter?: ItemFilter;
  /** With a filter for finished items: only those that ended after this event. */
  endedAfter?: number;
}

export const readRows = (session: StoredSession, agent: Agent, query: RowQuery): MapRow[] =>
  itemsFor(session, mapOf(agent), query).map((item) => rowOf(session.state, agent, item));

function itemsFor(
  { queries: { items } }: StoredSession,
  map: MapState,
  { from, limit, filter, endedAfter }: RowQuery,
): StoredItem[] {
  const { seq, next, activeIds, cutShortIds } = map;
  const among = (ids: readonly string[]) =>
    ids
      .map(indexOfItem)
      .filter((index) => index >= from)
      .sort((a, b) => a - b)
      .slice(0, limit)
      .map((index) => items.get(seq, index));
  switch (filter) {
    case undefined:
      return items.find({ map: seq, from, limit });
    case "running":
      return among(activeIds);
    case "pending": {
      const cutShort = among(cutShortIds);
      return [...cutShort, ...items.find({ map: seq, from: Math.max(from, next), limit: limit - cutShort.length })];
    }
    default: {
      const statuses = filter === "failures" ? FAILURES : [filter];
      return items.find({ map: seq, from, limit, before: next, statuses, endedAfter });
    }
  }
}

function rowOf(state: FleetState, agent: Agent, { index, value: item, outcome }: StoredItem): MapRow {
  const { activeIds, cutShortIds, spec } = mapOf(agent);
  const row: MapRow = {
    index,
    item,
    status: "pending",
    reason: null,
    result: null,
    output: null,
    files: [],
    usage: noUsage(),
  };
  const member = state.agents[itemIdOf(agent.id, index)];
  const isCutShort = member && cutShortIds.includes(member.id);
  if (member && (isCutShort || activeIds.includes(member.id))) {
    const run = runOf(member);
    // One that is winding up has no outcome yet.
    const status = isCutShort ? "pending" : isLive(member) ? run.status : "running";
    return { ...row, status, reason: reasonOf(run), files: [...run.files], usage: member.usage, worker: run.worker };
  }
  const hasOutput = spec.outputSchema && outcome?.status === "completed";
  return { ...row, ...outcome, output: hasOutput ? (jsonIn(outcome.result ?? "") as MapRow["output"]) : null };
}

const PAGE = 500;

export function* pagesOfRows(session: StoredSession, agent: Agent): Generator<MapRow[]> {
  for (let from = 0; ; ) {
    const rows = readRows(session, agent, { from, limit: PAGE });
    const last = rows.at(-1);
    if (!last) return;
    from = last.index + 1;
    yield rows;
  }
}
