// The journal's format. A change to it, or to the meaning of a stored event, takes a migration, which makes a new version.
import { join } from "node:path";
import { crc32 } from "node:zlib";
import type { DatabaseSyncInstance } from "@photostructure/sqlite";

/** "FLOT", which tells a journal from any other SQLite file. */
export const APPLICATION_ID = 0x464c4f54;

/** The step at index N takes a journal from format N to N + 1. A new journal is format 0, and takes them all. */
const MIGRATIONS: readonly string[] = [
  `CREATE TABLE events (seq INTEGER PRIMARY KEY, at INTEGER NOT NULL, fact TEXT NOT NULL, crc INTEGER NOT NULL) STRICT;
   PRAGMA application_id = ${APPLICATION_ID};`,
  // Format 1 did not mark its commits. The events of one share their time, so a change of time is a sure end.
  `ALTER TABLE events ADD COLUMN agent TEXT;
   ALTER TABLE events ADD COLUMN ends_commit INTEGER;
   UPDATE events SET agent = fact ->> 'agent',
     ends_commit = at IS NOT (SELECT at FROM events AS later WHERE later.seq = events.seq + 1);
   CREATE INDEX events_by_agent ON events (agent);
   CREATE TABLE items (map INTEGER, position INTEGER, value TEXT NOT NULL, crc INTEGER NOT NULL, status TEXT, seq INTEGER,
     PRIMARY KEY (map, position)) STRICT, WITHOUT ROWID;
   CREATE INDEX failures ON items (map, position) WHERE status != 'completed';
   CREATE TABLE checkpoint (id INTEGER PRIMARY KEY, version INTEGER, state TEXT NOT NULL, crc INTEGER NOT NULL) STRICT;`,
];

export const FORMAT_VERSION: number = MIGRATIONS.length;

/** To be called within a transaction, so that a crash leaves the older format whole. */
export function migrate(database: DatabaseSyncInstance, from: number): void {
  database.exec(`${MIGRATIONS.slice(from).join("\n")} PRAGMA user_version = ${FORMAT_VERSION};`);
}

export interface Row {
  seq: number;
  at: number;
  /** The event as JSON, because SQLite's text ends at a NUL. */
  fact: string;
  /** SQLite checks its own structure but not the text in it. */
  crc: number;
  /** The agent that the event names. Format 1 has neither this column nor the next. */
  agent?: string | null;
  ends_commit?: 0 | 1;
}

export const checksum = (json: string): number => crc32(json);

export const journalPath = (folder: string): string => join(folder, "journal.db");
export const lockPath = (folder: string): string => join(folder, "owner.lock");
