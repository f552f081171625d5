// Picks what a reader sees of a transcript, and in what order.

import { firstDelegations, ownDelegations, type RunId } from "../../../../display/index.ts";
import { agentOf, type Entry, type FleetState } from "../../../../protocol/index.ts";

export interface Row {
  entry: Entry;
  /** Its index among the entries. */
  index: number;
  /** The run whose card stands for the entry. */
  card?: RunId;
}

/** Other kinds are the runtime's notes to the model. */
const SHOWN_MESSAGES = ["user", "steer", "finding"];

/** Each run that the agent started has a card, which also shows its resumptions. A map has one for all of its runs. */
export function cardsOf(state: FleetState, entries: readonly Entry[]): (Entry & RunId)[] {
  const maps = new Set<string>();
  return firstDelegations(state, entries).filter(({ agent }) => {
    if (maps.has(agent)) return false;
    if (agentOf(state, agent).map) maps.add(agent);
    return true;
  });
}

export function rowsOf(state: FleetState, entries: readonly Entry[]): Row[] {
  const own = new Set<Entry>(ownDelegations(state, entries));
  const cards = new Set<Entry>(cardsOf(state, entries));
  // A card already shows how its run ended, so a row repeats that only if the conversation has moved past the card.
  const inSight = new Set<string>();
  const passed = new Set<string>();
  const rows: Row[] = [];

  function isShown(entry: Entry): boolean {
    switch (entry.type) {
      case "heard":
        return SHOWN_MESSAGES.includes(entry.kind);
      case "call":
        return !entry.spawned;
      case "delegated":
        return cards.has(entry) || (own.has(entry) && !agentOf(state, entry.agent).map);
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
    const card = entry.type === "delegated" && cards.has(entry) ? entry : undefined;
    rows.push({ entry, index, card });
    if (card) {
      inSight.add(card.agent);
      passed.delete(card.agent);
    } else if (entry.type === "delegated") passed.add(entry.agent);
    if (entry.type === "said" || entry.type === "heard") {
      for (const agent of inSight) passed.add(agent);
      inSight.clear();
    }
  }
  return rows;
}
