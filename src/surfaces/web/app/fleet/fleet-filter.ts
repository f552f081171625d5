// Which agents the Fleet panel shows. A reload keeps it.
import { agentOf, ITEM_FILTERS } from "../../../../protocol/index.ts";
import { filterItems } from "../map/item-query.ts";
import type { LiveSession } from "../session/live-session.ts";
import { panelOf } from "../session/overlays.ts";
import type { Signal } from "../ui/signal.ts";
import { stored } from "../ui/storage.ts";
import { type DisplayStatus, isFailure } from "./display-status.ts";

export type StatusFilter = DisplayStatus | "failures" | "all";

export const fleetFilterOf = ({ id }: LiveSession): Signal<StatusFilter> =>
  stored<StatusFilter>(`${id}/fleet-filter`, "all");

export const passes = (status: DisplayStatus, filter: StatusFilter): boolean =>
  filter === "failures" ? isFailure(status) : filter === "all" || filter === status;

/** A map opens at the items that the fleet is filtered to. */
export function openFromFleet(session: LiveSession, id: string): void {
  const picked = fleetFilterOf(session).get();
  if (picked !== "all" && agentOf(session.state, id).map)
    filterItems(
      session,
      id,
      ITEM_FILTERS.find((filter) => filter === picked),
    );
  panelOf(session).set({ agent: id });
}
