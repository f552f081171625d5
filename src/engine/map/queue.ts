// Which items are next. It knows nothing of how or where they run.

import { FAILURES, type MapState } from "../../protocol/index.ts";
import type { Ledger, StoredItem } from "../journal/index.ts";

export const hasItemsToStart = ({ next, limit, retry }: MapState): boolean => next < limit || (retry?.left ?? 0) > 0;

/** Up to `count`, in order. Those that are to run again come first. */
export function nextItems(
  { queries: { items } }: Ledger,
  { seq: map, next, limit, retry }: MapState,
  count: number,
): StoredItem[] {
  if (retry?.left) {
    const limit = Math.min(count, retry.left);
    return items.find({ map, from: retry.from, limit, statuses: FAILURES, endedBefore: retry.seq });
  }
  return items.find({ map, from: next, limit: Math.min(count, limit - next) });
}
