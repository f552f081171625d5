// A map's rows: the stored outcome of each finished item, and the present state of the rest.

import {
  type Agent,
  agentOf,
  type EndStatus,
  type ItemFilter,
  indexOfItem,
  isLive,
  itemIdOf,
  type MapRow,
  mapOf,
  noUsage,
  reasonOf,
  runOf,
} from "../../protocol/index.ts";
import { jsonIn } from "../../util/index.ts";
import type { Ledger, StoredItem } from "../journal/index.ts";

const STORED: Record<Exclude<ItemFilter, "running">, (EndStatus | null)[]> = {
  pending: [null],
  completed: ["completed"],
  failures: ["failed", "incomplete", "stopped"],
  failed: ["failed"],
  incomplete: ["incomplete"],
  stopped: ["stopped"],
};

export interface RowQuery {
  from: number;
  limit: number;
  filter?: ItemFilter;
}

export function readRows(ledger: Ledger, agent: Agent, { from, limit, filter }: RowQuery): MapRow[] {
  const { seq: map, activeIds, cutShortIds, spec } = mapOf(agent);
  const [active, cutShort] = [new Set(activeIds), new Set(cutShortIds)];
  const isActive = ({ index }: StoredItem) => active.has(itemIdOf(agent.id, index));

  function rowOf({ index, value: item, outcome }: StoredItem): MapRow {
    const id = itemIdOf(agent.id, index);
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
    if (active.has(id) || cutShort.has(id)) {
      const member = agentOf(ledger.state, id);
      const run = runOf(member);
      // One that is winding up has no outcome yet.
      const status = cutShort.has(id) ? "pending" : isLive(member) ? run.status : "running";
      return { ...row, status, reason: reasonOf(run), files: [...run.files], usage: member.usage };
    }
    const hasOutput = spec.outputSchema && outcome?.status === "completed";
    return { ...row, ...outcome, output: hasOutput ? (jsonIn(outcome.result ?? "") as MapRow["output"]) : null };
  }

  if (filter === "running") {
    const indexes = activeIds.map(indexOfItem).filter((index) => index >= from);
    return indexes
      .sort((a, b) => a - b)
      .slice(0, limit)
      .map((index) => rowOf(ledger.items.get(map, index)));
  }
  if (filter !== "pending")
    return ledger.items.find({ map, from, limit, statuses: filter && STORED[filter] }).map(rowOf);
  const unfinished = ledger.items.find({ map, from, limit: limit + active.size, statuses: STORED.pending });
  return unfinished
    .filter((item) => !isActive(item))
    .slice(0, limit)
    .map(rowOf);
}

const PAGE = 500;

export function* pagesOfRows(ledger: Ledger, agent: Agent, filter?: ItemFilter): Generator<MapRow[]> {
  for (let from = 0; ; ) {
    const rows = readRows(ledger, agent, { from, limit: PAGE, filter });
    const last = rows.at(-1);
    if (!last) return;
    from = last.index + 1;
    yield rows;
  }
}
