// What a list shows of a session. It is cached beside the journal, because opening a thousand journals takes seconds.

import { readFileSync, statSync } from "node:fs";
import { basename } from "node:path";
import type { DatabaseSyncInstance } from "@photostructure/sqlite";
import { type DurableEvent, EVENTS_AT_BIRTH } from "../../protocol/index.ts";
import { oneLine } from "../../text/index.ts";
import { attempt, messageOf } from "../../util/index.ts";
import { replacePrivately } from "../os/index.ts";
import { FORMAT_VERSION, journalPath, type Row } from "./format.ts";
import { decode, inspect } from "./read.ts";

export interface SessionSummary {
  id: string;
  folder: string;
  cwd: string;
  /** The name that the user gave it, or else the start of an early message. */
  title: string;
  updatedAt: number;
  /** Opened, but nothing was ever done in it. A private one may have had its settings changed. */
  blank: boolean;
  isPrivate?: boolean;
  /** The folder that a private one has been given. */
  computer?: string;
  /** The id of the session that started it. */
  starter?: string;
  /** When its latest map was started. */
  mapAt?: number;
  /** Why its journal cannot be read. */
  problem?: string;
}

/** All that a summary takes from the journal. */
type StoredSummary = Omit<SessionSummary, "id" | "folder" | "problem">;

/** A greeting makes no title, so a longer message among the first events takes its place. */
const TELLING = { length: 16, withinEvents: 200 };
/** Any number of settings, notes and hooks may come before the first of these. */
const IS_WORK = `fact ->> '$.letter.kind' IN ('user', 'task') OR fact ->> 'type' = 'map_created'
  OR (fact ->> 'type' = 'job_started' AND fact ->> 'isHook' IS NULL)`;
/** A message makes a better title than the few commands before it. */
const EVENTS_FOR_A_TITLE = 4;

const cachePath = (folder: string): string => `${folder}/summary.json`;

export function summarize(folder: string): SessionSummary {
  const id = basename(folder);
  try {
    const stamp = stampOf(folder);
    const cached: { stamp: string; summary: StoredSummary } | undefined = attempt(() =>
      JSON.parse(readFileSync(cachePath(folder), "utf8")),
    );
    if (cached?.stamp === stamp) return { id, folder, ...cached.summary };
    const summary = inspect(folder, readSummary);
    // A home that cannot be written can still be listed.
    attempt(() => storeSummary(folder, stamp, summary));
    return { id, folder, ...summary };
  } catch (error) {
    const updatedAt = statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    return { id, folder, cwd: "", title: "", updatedAt, blank: false, problem: messageOf(error) };
  }
}

/** It changes whenever the journal does. A reader leaves an empty write-ahead log behind, which counts as none. */
export function stampOf(folder: string): string {
  const path = journalPath(folder);
  const files = [path, `${path}-wal`].map((file) => statSync(file, { throwIfNoEntry: false }));
  return [FORMAT_VERSION, ...files.map((file) => (file?.size ? `${file.size} ${file.mtimeMs}` : ""))].join();
}

export function storeSummary(folder: string, stamp: string, summary: StoredSummary): void {
  replacePrivately(cachePath(folder), JSON.stringify({ stamp, summary }), { flush: false });
}

export function readSummary(database: DatabaseSyncInstance): StoredSummary {
  const select = (clauses: string) => (database.prepare(`SELECT * FROM events ${clauses}`).all() as Row[]).map(decode);
  // Only format 2 has the column, whose index spares a scan.
  const hasAgents = database.prepare("PRAGMA user_version").get().user_version > 1;
  const latestOfSession = (condition: string) =>
    select(`WHERE ${hasAgents ? "agent IS NULL AND" : ""} ${condition} ORDER BY seq DESC LIMIT 1`)[0];
  const [start] = select("ORDER BY seq LIMIT 1");
  const first = select(`WHERE ${IS_WORK} ORDER BY seq LIMIT ${EVENTS_FOR_A_TITLE}`);
  // Leaving a session adds these, and must not make it later than the one that the user moved to.
  const [last] = select(
    "WHERE fact ->> 'type' NOT IN ('job_ended', 'usage_counted', 'session_renamed', 'command_ran') ORDER BY seq DESC LIMIT 1",
  );
  if (start?.type !== "session_started" || !last) throw new Error("it has no start");
  const { cwd, isPrivate, starter, follows } = start;
  const moved = isPrivate ? latestOfSession("fact -> '$.choices.computer' IS NOT NULL") : undefined;
  const computer = (moved?.type === "choices_changed" && moved.choices.computer) || undefined;
  // Format 1 has no items.
  const [map] = attempt(() => select("WHERE seq = (SELECT max(map) FROM items)")) ?? [];
  const renamed = latestOfSession("fact ->> 'type' = 'session_renamed'");
  const telling = () =>
    select(
      `WHERE seq <= ${TELLING.withinEvents} AND fact ->> '$.letter.kind' = 'user' AND length(fact ->> '$.letter.text') >= ${TELLING.length} ORDER BY seq LIMIT 1`,
    );
  const opening = titleIn(first);
  const title =
    renamed?.type === "session_renamed"
      ? renamed.title
      : (opening.length < TELLING.length && titleIn(telling())) || opening;
  const blank = isPrivate ? first.length === 0 && !renamed : last.seq <= EVENTS_AT_BIRTH && !follows;
  return { cwd, title, updatedAt: last.at, blank, isPrivate, computer, starter, mapAt: map?.at };
}

function titleIn(events: readonly DurableEvent[]): string {
  const texts = events.flatMap((event) => {
    if (event.type === "map_created") return `map: ${event.spec.task}`;
    const letter = event.type === "letter_queued" ? event.letter : undefined;
    return letter?.kind === "user" || letter?.kind === "task" ? letter.text : [];
  });
  const command = events.find((event) => event.type === "job_started")?.command;
  return oneLine(texts[0] ?? command ?? "", 60);
}
