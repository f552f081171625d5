import { mkdirSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { DatabaseSync, type DatabaseSyncInstance, type StatementSyncInstance } from "@photostructure/sqlite";
import { type DurableEvent, FlotillaError, type NewEvent, refusal } from "../../protocol/index.ts";
import { shortId } from "../../text/index.ts";
import { messageOf } from "../../util/index.ts";
import { tryLock } from "../os/index.ts";
import { checksum, FORMAT_VERSION, journalPath, lockPath, SCHEMA } from "./format.ts";
import { readEvents } from "./read.ts";

/** Long enough to outlast `flotilla sessions` looking at the lock. */
const LOCK_PATIENCE_MS = 250;

/** The writing end of one session's journal. Holding it is owning the session. */
export class Journal {
  readonly #folder: string;
  readonly #unlock: () => void;
  readonly #database: DatabaseSyncInstance;
  readonly #statements: Record<"begin" | "insert" | "commit", StatementSyncInstance>;
  #seq = 0;
  #isOlder: boolean;

  /** Builds the session beside its place and moves it in, so that a crash leaves all of it or none. */
  static create(folder: string, events: readonly NewEvent[]): void {
    const draft = join(dirname(folder), `.${basename(folder)}`);
    try {
      mkdirSync(draft, { recursive: true, mode: 0o700 });
      closingAfter(new DatabaseSync(journalPath(draft)), (database) => {
        database.exec(`PRAGMA journal_mode = MEMORY; BEGIN; ${SCHEMA}`);
        const insert = database.prepare(INSERT);
        for (const [index, fact] of events.entries()) insertRow(insert, index + 1, Date.now(), fact);
        database.exec("COMMIT");
      });
      renameSync(draft, folder);
    } catch (cause) {
      rmSync(draft, { recursive: true, force: true });
      throw unwritable(folder, cause);
    }
  }

  /** Takes ownership, and replays what is stored. */
  constructor(folder: string, onEvent: (event: DurableEvent) => void) {
    this.#folder = folder;
    this.#unlock = lock(folder);
    try {
      readEvents(folder, (event) => {
        this.#seq = event.seq;
        onEvent(event);
      });
      const database = new DatabaseSync(journalPath(folder), { timeout: 2000 });
      database.exec("PRAGMA synchronous = NORMAL; PRAGMA journal_mode = WAL");
      this.#isOlder = database.prepare("PRAGMA user_version").get().user_version < FORMAT_VERSION;
      this.#database = database;
      this.#statements = {
        begin: database.prepare("BEGIN"),
        insert: database.prepare(INSERT),
        commit: database.prepare("COMMIT"),
      };
    } catch (cause) {
      this.#unlock();
      throw cause instanceof FlotillaError ? cause : unwritable(folder, cause);
    }
  }

  /** Stores all the facts or none. Any commit outlives the process; a `flushed` one outlives a power cut too. */
  append(events: readonly NewEvent[], flushed = false): DurableEvent[] {
    const at = Date.now();
    try {
      if (flushed) this.#database.exec("PRAGMA synchronous = FULL");
      this.#statements.begin.run();
      // From here on it may hold events that an older Flotilla would misread.
      if (this.#isOlder) this.#database.exec(`PRAGMA user_version = ${FORMAT_VERSION}`);
      this.#isOlder = false;
      for (const [index, fact] of events.entries()) insertRow(this.#statements.insert, this.#seq + index + 1, at, fact);
      this.#statements.commit.run();
      if (flushed) this.#database.exec("PRAGMA synchronous = NORMAL");
    } catch (cause) {
      throw unwritable(this.#folder, cause);
    }
    return events.map((fact) => ({ ...fact, seq: ++this.#seq, at }));
  }

  close(): void {
    this.#database.close();
    this.#unlock();
  }
}

const INSERT = "INSERT INTO events VALUES (?, ?, ?, ?)";

function insertRow(insert: StatementSyncInstance, seq: number, at: number, fact: NewEvent): void {
  const json = JSON.stringify(fact);
  insert.run(seq, at, json, checksum(json));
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
