// The journal's format. A change to it, or to the meaning of a stored event, takes a new version and a migration.
import { join } from "node:path";
import { crc32 } from "node:zlib";

/** Format 2 adds types of event and optional fields, so the events of format 1 are read as they are. */
export const FORMAT_VERSION = 2;

/** "FLOT", which tells a journal from any other SQLite file. */
export const APPLICATION_ID = 0x464c4f54;

export const SCHEMA: string = `
  CREATE TABLE events (seq INTEGER PRIMARY KEY, at INTEGER NOT NULL, fact TEXT NOT NULL, crc INTEGER NOT NULL) STRICT;
  PRAGMA application_id = ${APPLICATION_ID};
  PRAGMA user_version = ${FORMAT_VERSION};
`;

export interface Row {
  seq: number;
  at: number;
  /** JSON, because SQLite's text ends at a NUL. */
  fact: string;
  /** SQLite checks its own structure but not the text in it. */
  crc: number;
}

export const checksum = (fact: string): number => crc32(fact);

export const journalPath = (folder: string): string => join(folder, "journal.db");
export const lockPath = (folder: string): string => join(folder, "owner.lock");
