// Reads a journal without changing it, so that a damaged or newer one is left exactly as it was found.
import { DatabaseSync, type DatabaseSyncInstance } from "@photostructure/sqlite";
import { type DurableEvent, emptyFleet, FlotillaError, foldView, type View } from "../../protocol/index.ts";
import { messageOf } from "../../util/index.ts";
import { APPLICATION_ID, checksum, FORMAT_VERSION, journalPath, type Row } from "./format.ts";

export function readEvents(folder: string, onEvent: (event: DurableEvent) => void): void {
  inspect(folder, (database) => {
    let expected = 1;
    for (const row of database.prepare("SELECT * FROM events ORDER BY seq").iterate() as Iterable<Row>) {
      if (row.seq !== expected) throw new Error(`event ${expected} is missing`);
      onEvent(decode(row));
      expected += 1;
    }
    if (expected === 1) throw new Error("it has no events");
  });
}

export function readView(folder: string): View {
  const view: View = { state: emptyFleet(), transcripts: {} };
  readEvents(folder, (event) => foldView(view, event));
  return view;
}

/** The first events and the last one: enough to list a session without replaying it. */
export function readEnds(folder: string, count: number): { first: DurableEvent[]; last?: DurableEvent } {
  // Closing a session adds these, and must not make it later than the one that the user moved to.
  const isActivity = "fact ->> 'type' NOT IN ('job_ended', 'usage_counted')";
  return inspect(folder, (database) => {
    const select = (clauses: string) =>
      (database.prepare(`SELECT * FROM events ${clauses}`).all() as Row[]).map(decode);
    return {
      first: select(`ORDER BY seq LIMIT ${count}`),
      last: select(`WHERE ${isActivity} ORDER BY seq DESC LIMIT 1`)[0],
    };
  });
}

function decode({ seq, at, fact, crc }: Row): DurableEvent {
  if (checksum(fact) !== crc) throw new Error(`event ${seq} fails its checksum`);
  return Object.assign(JSON.parse(fact), { seq, at });
}

function inspect<Result>(folder: string, read: (database: DatabaseSyncInstance) => Result): Result {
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
