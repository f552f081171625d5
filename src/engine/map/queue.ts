// Which items are next. It knows nothing of how or where they run.

import { FAILURES, type MapState } from "../../protocol/index.ts";
import type { Ledger, StoredItem } from "../journal/index.ts";

export const hasItemsToStart = ({ next, limit, retry }: MapState): boolean => next < limit || (retry?.left ?? 0) > 0;

/** Up to `count`, in order, for a map that has some to start. Those that are to run again come first. */
export function nextItems(
  { queries: { items } }: Ledger,
  { seq: map, next, limit, retry }: Pick<MapState, "seq" | "next" | "limit" | "retry">,
  count: number,
): StoredItem[] {
  const query = retry?.left
    ? { from: retry.from, limit: Math.min(count, retry.left), statuses: FAILURES, endedBefore: retry.seq }
    : { from: next, limit: Math.min(count, limit - next) };
  const found = items.find({ map, ...query });
  if (found.length === 0) throw new Error("its next item is missing from the journal");
  return found;
}

const PAGE = 100;

/** All that are left, in the same order, read a page at a time. */
export function* remainingItems(ledger: Ledger, map: MapState): Generator<StoredItem> {
  const queue = { ...map, retry: map.retry && { ...map.retry } };
  while (hasItemsToStart(queue)) {
    const items = nextItems(ledger, queue, PAGE);
    const after = Math.max(...items.map(({ index }) => index)) + 1;
    if (queue.retry?.left) Object.assign(queue.retry, { left: queue.retry.left - items.length, from: after });
    else queue.next = after;
    yield* items;
  }
}
