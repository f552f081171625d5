// How a batch of results shares the room in one message.

const SHORTEST_EXCERPT = 300;
const LONGEST_EXCERPT = 50_000;

export interface RoomNeeded {
  /** The weight of what is never cut. */
  frame: number;
  /** The weight of what may be. */
  length: number;
}

/**
 * Takes the items that fit, in order and no fewer than `fewest`. `share` is the length to cut each to.
 * An item for which `needOf` gives nothing takes no room.
 */
export function shareRoom<Item>(
  items: readonly Item[],
  needOf: (item: Item) => (() => RoomNeeded) | undefined,
  room: number,
  fewest: number,
): { taken: Item[]; share: number } {
  const taken: Item[] = [];
  const lengths: number[] = [];
  let left = room;
  let least = 0;
  let full = false;
  for (const item of items) {
    const measure = needOf(item);
    if (measure) {
      if (full) continue;
      const need = measure();
      least += Math.min(need.length, SHORTEST_EXCERPT);
      full = lengths.length >= fewest && need.frame + least > left;
      if (full) continue;
      lengths.push(need.length);
      left -= need.frame;
    }
    taken.push(item);
  }
  return { taken, share: Math.min(LONGEST_EXCERPT, Math.max(SHORTEST_EXCERPT, fairShare(lengths, left))) };
}

/** The most that any one may take, when the short ones leave what they do not need to the long. */
function fairShare(lengths: readonly number[], room: number): number {
  let left = room;
  for (const [index, length] of lengths.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (lengths.length - index));
    if (length > share) return share;
    left -= length;
  }
  return Infinity;
}
