import { mkdirSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { DatabaseSync, type DatabaseSyncInstance, type StatementSyncInstance } from "@photostructure/sqlite";
import {
  type DurableEvent,
  type FleetState,
  FlotillaError,
  type Json,
  type NewEvent,
  refusal,
} from "../../protocol/index.ts";
import { shortId } from "../../text/index.ts";
import { attempt, messageOf } from "../../util/index.ts";
import { tryLock } from "../os/index.ts";
import { storeCheckpoint } from "./checkpoint.ts";
import { checksum, FORMAT_VERSION, journalPath, lockPath, migrate } from "./format.ts";
import { Queries } from "./queries.ts";
import { readState } from "./read.ts";
import { readSummary, stampOf, storeSummary } from "./summary.ts";

/** Long enough to outlast `flotilla sessions` looking at the lock. */
const LOCK_PATIENCE_MS = 250;

const EVENTS_BETWEEN_CHECKPOINTS = 2000;
const CHECKPOINT_BYTES_AN_EVENT = 100;

const INSERT = "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)";

/** The writing end of one session's journal. Holding it is owning the session. */
export class Journal {
  /** As it was when the journal was opened. Its owner folds it on. */
  readonly state: FleetState;
  readonly queries: Queries;
  readonly #folder: string;
  readonly #unlock: () => void;
  readonly #database: DatabaseSyncInstance;
  #version: number;
  #seq: number;
  /** The event from which the next checkpoint is due. */
  #checkpointDue = 0;

  /** Builds the session beside its place and moves it in, so that a crash leaves all of it or none. */
  static create(folder: string, events: readonly NewEvent[]): void {
    const draft = join(dirname(folder), `.${basename(folder)}`);
    try {
      mkdirSync(draft, { recursive: true, mode: 0o700 });
      closingAfter(new DatabaseSync(journalPath(draft)), (database) => {
        database.exec("PRAGMA journal_mode = MEMORY; BEGIN");
        migrate(database, 0);
        insertCommit(database.prepare(INSERT), 1, Date.now(), events);
        database.exec("COMMIT");
      });
      renameSync(draft, folder);
    } catch (cause) {
      rmSync(draft, { recursive: true, force: true });
      throw unwritable(folder, cause);
    }
  }

  /** Takes ownership, and replays what is stored. */
  constructor(folder: string) {
    this.#folder = folder;
    this.#unlock = lock(folder);
    try {
      this.state = readState(folder);
      this.#seq = this.state.seq;
      this.#database = new DatabaseSync(journalPath(folder), { timeout: 2000 });
      this.#database.exec("PRAGMA synchronous = NORMAL; PRAGMA journal_mode = WAL");
      this.queries = new Queries(this.#database);
      this.#version = this.#database.prepare("PRAGMA user_version").get().user_version;
    } catch (cause) {
      this.#unlock();
      throw cause instanceof FlotillaError ? cause : unwritable(folder, cause);
    }
  }

  /** Stores all the events or none. Any commit outlives the process; a `flushed` one outlives a power cut too. */
  append(events: readonly NewEvent[], flushed = false, items?: readonly Json[]): DurableEvent[] {
    const at = Date.now();
    try {
      if (flushed) this.#database.exec("PRAGMA synchronous = FULL");
      this.queries.statement("BEGIN").run();
      // Until it is added to, an older journal stays as it is, and the Flotilla that wrote it can still open it.
      if (this.#version < FORMAT_VERSION) migrate(this.#database, this.#version);
      insertCommit(this.queries.statement(INSERT), this.#seq + 1, at, events);
      for (const [index, event] of events.entries()) this.queries.items.update(event, this.#seq + 1 + index, items);
      this.queries.statement("COMMIT").run();
      this.#version = FORMAT_VERSION;
      if (flushed) this.#database.exec("PRAGMA synchronous = NORMAL");
    } catch (cause) {
      throw unwritable(this.#folder, cause);
    }
    return events.map((event) => ({ seq: ++this.#seq, at, ...event }));
  }

  /** To be called between commits. The larger the state, the rarer its checkpoints, so that they cost each event the same. */
  checkpointIfDue(): void {
    if (this.state.mapIds.length === 0 || this.state.seq !== this.#seq || this.#seq < this.#checkpointDue) return;
    const size = attempt(() => storeCheckpoint(this.#database, this.state)) ?? 0;
    this.#checkpointDue = this.#seq + Math.max(EVENTS_BETWEEN_CHECKPOINTS, size / CHECKPOINT_BYTES_AN_EVENT);
  }

  close(): void {
    const summary = attempt(() => readSummary(this.#database));
    this.#database.close();
    if (summary) attempt(() => storeSummary(this.#folder, stampOf(this.#folder), summary));
    this.#unlock();
  }
}

function insertCommit(insert: StatementSyncInstance, firstSeq: number, at: number, events: readonly NewEvent[]): void {
  for (const [index, event] of events.entries()) {
    const json = JSON.stringify(event);
    const agent = "agent" in event ? event.agent : null;
    insert.run(firstSeq + index, at, json, checksum(json), agent, index === events.length - 1 ? 1 : 0);
  }
}

function closingAfter(database: DatabaseSyncInstance, work: (database: DatabaseSyncInstance) => void): void {
  try {
    work(database);
  } finally {
    database.close();
  }
}

function lock(folder: string): () => void {
  let unlock: (() => void) | undefined;
  try {
    unlock = tryLock(lockPath(folder), LOCK_PATIENCE_MS);
  } catch (cause) {
    throw unwritable(folder, cause);
  }
  if (unlock) return unlock;
  throw refusal(
    `Session ${basename(folder)} is already open in another Flotilla process. Join it with flotilla attach ${shortId(basename(folder))}, or wait for it to end.`,
  );
}

const unwritable = (folder: string, cause: unknown): FlotillaError =>
  new FlotillaError(
    "storage",
    `Cannot write the journal in ${folder}: ${messageOf(cause)}. Nothing stored was harmed. Free some disk space or fix the folder's permissions, then go on with flotilla -c.`,
    { cause },
  );
