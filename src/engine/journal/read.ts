// Reads a journal without changing it, so that a damaged or newer one is left exactly as it was found.
import { DatabaseSync, type DatabaseSyncInstance } from "@photostructure/sqlite";
import {
  type DurableEvent,
  emptyFleet,
  type FleetState,
  FlotillaError,
  foldFleet,
  foldView,
  type View,
} from "../../protocol/index.ts";
import { messageOf } from "../../util/index.ts";
import { readCheckpoint } from "./checkpoint.ts";
import { APPLICATION_ID, checksum, FORMAT_VERSION, journalPath, type Row } from "./format.ts";

const NOT_IN_TRANSCRIPTS = "'job_ended', 'changes_found', 'watch_lost'";

type Listener = (event: DurableEvent) => void;

export function readEvents(folder: string, onEvent: Listener): void {
  inspect(folder, (database) => replay(database, 0, onEvent));
}

export const readState = (folder: string): FleetState =>
  inspect(folder, (database) => stateFrom(database, readCheckpoint(database)));

/** It has no transcripts of finished items. */
export function readView(folder: string): View {
  return inspect(folder, (database) => {
    const view: View = { state: emptyFleet(), transcripts: {} };
    const checkpoint = readCheckpoint(database);
    if (!checkpoint) {
      replay(database, 0, (event) => foldView(view, event));
      return view;
    }
    const state = stateFrom(database, checkpoint);
    const select = database.prepare(`SELECT * FROM events
      WHERE (agent IN (SELECT value FROM json_each(?)) OR (agent IS NULL AND fact ->> 'type' NOT IN (${NOT_IN_TRANSCRIPTS})))
        AND seq <= ? ORDER BY seq`);
    for (const row of select.iterate(JSON.stringify(Object.keys(state.agents)), state.seq) as Iterable<Row>)
      foldView(view, decode(row));
    // A question of a finished item has brought its transcript back.
    for (const id in view.transcripts) if (!state.agents[id]) delete view.transcripts[id];
    return { state, transcripts: view.transcripts };
  });
}

export function stateFrom(database: DatabaseSyncInstance, state: FleetState = emptyFleet()): FleetState {
  replay(database, state.seq, (event) => foldFleet(state, event));
  return state;
}

function replay(database: DatabaseSyncInstance, afterSeq: number, onEvent: Listener): void {
  const rows = database.prepare("SELECT * FROM events WHERE seq >= ? ORDER BY seq").iterate(afterSeq) as Iterable<Row>;
  let last: Row | undefined;
  for (const row of rows) {
    const expected = last ? last.seq + 1 : Math.max(1, afterSeq);
    if (row.seq !== expected) throw new Error(`event ${expected} is missing`);
    if (row.seq > afterSeq) onEvent(decode(row));
    last = row;
  }
  if (!last) throw new Error(afterSeq > 0 ? `event ${afterSeq} is missing` : "it has no events");
  if (last.ends_commit === 0) throw new Error(`the events after ${last.seq} are missing`);
}

export function decode({ seq, at, fact, crc, agent }: Row): DurableEvent {
  if (checksum(fact) !== crc) throw new Error(`event ${seq} fails its checksum`);
  const event = JSON.parse(fact);
  if (agent !== undefined && agent !== (event.agent ?? null))
    throw new Error(`event ${seq} is filed under another agent`);
  return Object.assign(event, { seq, at });
}

export function inspect<Result>(folder: string, read: (database: DatabaseSyncInstance) => Result): Result {
  const path = journalPath(folder);
  let database: DatabaseSyncInstance | undefined;
  try {
    database = new DatabaseSync(path, { readOnly: true, timeout: 2000 });
    const header = database.prepare("SELECT * FROM pragma_application_id, pragma_user_version").get();
    if (header.user_version > FORMAT_VERSION) {
      throw new FlotillaError(
        "storage",
        `${path} was written by a newer version of Flotilla (format ${header.user_version}; this one reads up to ${FORMAT_VERSION}). Upgrade Flotilla to open it. It was not changed.`,
      );
    }
    if (header.application_id !== APPLICATION_ID) throw new Error("it is not a Flotilla journal");
    return read(database);
  } catch (cause) {
    if (cause instanceof FlotillaError) throw cause;
    throw new FlotillaError(
      "storage",
      `The journal ${path} is damaged or unreadable: ${messageOf(cause)}. It was not changed. Restore it from a backup, or start a new session.`,
      { cause },
    );
  } finally {
    database?.close();
  }
}
