import type { ReactNode } from "react";
import { awaitsWorker, remoteItemsOf } from "../../../../display/index.ts";
import { type Agent, failuresOf, type ItemFilter, mapOf, pendingOf, runOf } from "../../../../protocol/index.ts";
import { counted, formatCount } from "../../../../text/index.ts";
import { toneOf } from "../fleet/status-icon.tsx";
import { useSession } from "../session/context.ts";

const ENDS = ["completed", "failed", "incomplete", "stopped"] as const;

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
  const [active, pending, failures] = [map.activeIds.length, pendingOf(map), failuresOf(map)];
  const activity = status === "paused" || status === "queued" ? status : view.isClosed ? "unfinished" : "running";
  const waiting = activity === "running" ? remoteItemsOf(state, agent).filter(awaitsWorker).length : 0;
  const activeLabel = `${formatCount(active - waiting)} ${activity}${waiting > 0 ? `, ${formatCount(waiting)} waiting for a worker` : ""}`;
  const hasMixedFailures = Math.max(map.counts.failed, map.counts.incomplete, map.counts.stopped) < failures;

  const button = (filter: ItemFilter | "all", isShown: boolean, label: string, tone?: string) =>
    (isShown || picked === filter) && (
      <button
        key={filter}
        type="button"
        className="button quiet"
        aria-pressed={picked === filter}
        onClick={() => onPick(filter === "all" ? undefined : filter)}
      >
        {tone && <i className={`swatch ${tone}`} />}
        {label}
      </button>
    );

  return (
    <fieldset className="map-filters" aria-label="Show items by status">
      {button("all", true, counted(map.spec.total, "item"))}
      {ENDS.map((end) => button(end, map.counts[end] > 0, `${formatCount(map.counts[end])} ${end}`, toneOf(end)))}
      {button("failures", hasMixedFailures, `${formatCount(failures)} not completed`)}
      {/* It stays between one item and the next, so that the others keep their places. */}
      {button("running", active > 0 || status === "running", activeLabel, "accent")}
      {button("pending", pending > 0, `${formatCount(pending)} pending`, "pending")}
    </fieldset>
  );
}
