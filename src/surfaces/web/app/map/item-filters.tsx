import type { ReactNode } from "react";
import { awaitsWorker, remoteItemsOf } from "../../../../display/index.ts";
import { type Agent, type ItemFilter, mapOf, pendingOf, runOf } from "../../../../protocol/index.ts";
import { counted, formatCount } from "../../../../text/index.ts";
import { endOptions, StatusFilters } from "../fleet/status-filters.tsx";
import { useSession } from "../session/context.ts";

interface ItemFiltersProps {
  agent: Agent;
  /** Undefined while no items are shown. */
  picked: ItemFilter | "all" | undefined;
  onPick(filter: ItemFilter | undefined): void;
}

/** The counts by status, which are also the bar's legend and the table's filters. */
export function ItemFilters({ agent, picked, onPick }: ItemFiltersProps): ReactNode {
  const { view, state } = useSession();
  const map = mapOf(agent);
  const { status } = runOf(agent);
  const [active, pending] = [map.activeIds.length, pendingOf(map)];
  const activity = status === "paused" || status === "queued" ? status : view.isClosed ? "unfinished" : "running";
  const waiting = activity === "running" ? remoteItemsOf(state, agent).filter(awaitsWorker).length : 0;
  const activeLabel = `${formatCount(active - waiting)} ${activity}${waiting > 0 ? `, ${formatCount(waiting)} waiting for a worker` : ""}`;
  return (
    <StatusFilters<ItemFilter | "all">
      label="Show items by status"
      options={[
        { filter: "all", label: counted(map.spec.total, "item"), isShown: true },
        ...endOptions((end) => map.counts[end]),
        // It stays between one item and the next, so that the others keep their places.
        { filter: "running", label: activeLabel, isShown: active > 0 || status === "running", tone: "accent" },
        { filter: "pending", label: `${formatCount(pending)} pending`, isShown: pending > 0, tone: "pending" },
      ]}
      picked={picked}
      onPick={(filter) => onPick(filter === "all" ? undefined : filter)}
    />
  );
}
