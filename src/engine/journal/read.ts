// Reads a journal without changing it, so that a damaged or newer one is left exactly as it was found.
import { DatabaseSync, type DatabaseSyncInstance } from "@photostructure/sqlite";
import { type DurableEvent, emptyFleet, FlotillaError, foldView, type View } from "../../protocol/index.ts";
import { messageOf } from "../../util/index.ts";
import { APPLICATION_ID, checksum, FORMAT_VERSION, journalPath, type Row } from "./format.ts";

export function readEvents(folder: string, onEvent: (event: DurableEvent) => void): void {
  inspect(folder, (database) => {
    let last: Row | undefined;
    for (const row of database.prepare("SELECT * FROM events ORDER BY seq").iterate() as Iterable<Row>) {
      const expected = (last?.seq ?? 0) + 1;
      if (row.seq !== expected) throw new Error(`event ${expected} is missing`);
      onEvent(decode(row));
      last = row;
    }
    if (!last) throw new Error("it has no events");
    if (last.ends_commit === 0) throw new Error(`the events after ${last.seq} are missing`);
  });
}

export function readView(folder: string): View {
  const view: View = { state: emptyFleet(), transcripts: {} };
  readEvents(folder, (event) => foldView(view, event));
  return view;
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
