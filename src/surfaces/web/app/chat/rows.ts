// Picks what a reader sees of a transcript, and in what order.

import { ownDelegations } from "../../../../display/index.ts";
import { agentOf, type Entry, type FleetState } from "../../../../protocol/index.ts";

export interface Row {
  entry: Entry;
  /** Its place among the entries. */
  index: number;
}

/** The rest are the runtime's words to the model. */
const SHOWN_LETTERS = ["user", "steer", "finding"];

export function rowsOf(state: FleetState, entries: readonly Entry[]): Row[] {
  const own = new Set<Entry>(ownDelegations(state, entries));
  // A card says how its run ended, so that is news only once the conversation has moved on from the card.
  const inSight = new Set<string>();
  const passed = new Set<string>();
  const rows: Row[] = [];

  function isShown(entry: Entry): boolean {
    switch (entry.type) {
      case "heard":
        return SHOWN_LETTERS.includes(entry.kind);
      case "call":
        return !entry.spawned;
      case "delegated":
        return own.has(entry);
      case "returned":
        return passed.has(entry.agent);
      case "ended": {
        const run = agentOf(state, entry.agent).runs[entry.run - 1];
        return run?.parent === null && run.status !== "completed";
      }
      default:
        return true;
    }
  }

  for (const [index, entry] of entries.entries()) {
    if (!isShown(entry)) continue;
    rows.push({ entry, index });
    if (entry.type === "delegated") {
      inSight.add(entry.agent);
      passed.delete(entry.agent);
    }
    if (entry.type === "said" || entry.type === "heard") {
      for (const agent of inSight) passed.add(agent);
      inSight.clear();
    }
  }
  return rows;
}
