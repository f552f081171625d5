// Which of a map's items are shown. The card and the panel share it, and a reload keeps it.
import type { ItemFilter } from "../../../../protocol/index.ts";
import type { LiveSession } from "../session/live-session.ts";
import type { Signal } from "../ui/signal.ts";
import { stored } from "../ui/storage.ts";

export interface ItemQuery {
  filter?: ItemFilter;
  /** The index at which the page starts. */
  from: number;
  /** Those of the pages before it, since rows can only be read forward. */
  earlier: number[];
}

export const queryOf = ({ id }: LiveSession, map: string): Signal<ItemQuery> =>
  stored<ItemQuery>(`${id}/items/${map}`, { from: 0, earlier: [] });

export function filterItems(session: LiveSession, map: string, filter: ItemFilter | undefined): void {
  queryOf(session, map).set({ filter, from: 0, earlier: [] });
}
