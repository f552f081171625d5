// A copy of the fleet's state at one event, so that a session with a map opens without replaying every finished item.
// It is only a cache: without it, the events give the same state.
import type { DatabaseSyncInstance } from "@photostructure/sqlite";
import { type FleetState, reviveFleet } from "../../protocol/index.ts";
import { attempt } from "../../util/index.ts";
import { checksum } from "./format.ts";

/** Filled in by the build: a hash of the folds' source, so that no build trusts the state of one that folds otherwise. */
declare const FLOTILLA_FOLDS: number | undefined;

const STATE_VERSION = typeof FLOTILLA_FOLDS === "undefined" ? 0 : FLOTILLA_FOLDS;

/** Returns its size. */
export function storeCheckpoint(database: DatabaseSyncInstance, state: FleetState): number {
  const json = JSON.stringify(state);
  database.prepare("REPLACE INTO checkpoint VALUES (1, ?, ?, ?)").run(STATE_VERSION, json, checksum(json));
  return json.length;
}

export function readCheckpoint(database: DatabaseSyncInstance): FleetState | undefined {
  // Format 1 has no such table.
  const row = attempt(() => database.prepare("SELECT * FROM checkpoint WHERE version = ?").get(STATE_VERSION));
  return row && checksum(row.state) === row.crc ? reviveFleet(JSON.parse(row.state)) : undefined;
}
