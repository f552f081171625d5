// Reads a map's rows through a client, in order and as they become final.

import type { Client } from "./client.ts";
import { asStoredRow, indexOfItem, type MapRow } from "./maps.ts";
import type { Agent } from "./state/fleet.ts";
import { mapOf } from "./state/maps.ts";

const PAGE = 500;
const POLL_MS = 200;

/** `agent` is kept up to date by a mirror. Once `rest` resolves, the remaining rows come as they stand. */
export async function* rowsOf(client: Client, agent: Agent, rest: Promise<unknown>): AsyncGenerator<MapRow> {
  let isAtRest = false;
  let wake = () => {};
  const note = () => {
    isAtRest = true;
    wake();
  };
  rest.then(note, note);
  for (let from = 0; from < mapOf(agent).spec.total; ) {
    const { spec, next, retry, activeIds, cutShortIds } = mapOf(agent);
    const open = [...activeIds, ...cutShortIds].map(indexOfItem);
    const end = isAtRest ? spec.total : Math.min(next, retry?.left ? retry.from : next, ...open);
    if (end > from) {
      const { rows = [] } = await client.request({
        type: "rows",
        map: agent.id,
        from,
        limit: Math.min(PAGE, end - from),
      });
      if (rows.length === 0) throw new Error(`${agent.ref} has no row ${from}`);
      yield* rows.map(asStoredRow);
      from += rows.length;
    }
    if (end <= from && !isAtRest)
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, POLL_MS);
        wake = () => resolve(clearTimeout(timer));
      });
  }
}
