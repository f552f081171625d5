// Reads parts of a journal, for its owner or for somebody who only looks.
import type { DatabaseSyncInstance, StatementSyncInstance } from "@photostructure/sqlite";
import type { DurableEvent, FleetState, NewEvent } from "../../protocol/index.ts";
import { readCheckpoint } from "./checkpoint.ts";
import type { Row } from "./format.ts";
import { ItemTable } from "./items.ts";
import { decode, inspect, stateFrom } from "./read.ts";

/** A session as it stands at one event. */
export interface StoredSession {
  readonly state: FleetState;
  readonly queries: Queries;
}

/** Needs no lock, and changes nothing. */
export const lookAt = <Result>(folder: string, look: (session: StoredSession) => Result): Result =>
  inspect(folder, (database) => {
    // An owner may come meanwhile.
    database.exec("BEGIN");
    return look({ state: stateFrom(database, readCheckpoint(database)), queries: new Queries(database) });
  });

export class Queries {
  readonly items: ItemTable = new ItemTable((sql) => this.statement(sql));
  readonly #database: DatabaseSyncInstance;
  readonly #statements = new Map<string, StatementSyncInstance>();

  constructor(database: DatabaseSyncInstance) {
    this.#database = database;
  }

  /** The events that name one agent, up to and including `lastSeq`. */
  eventsOf(agent: string, lastSeq: number = Number.MAX_SAFE_INTEGER): DurableEvent[] {
    const column = this.statement("PRAGMA user_version").get().user_version === 1 ? "fact ->> 'agent'" : "agent";
    const select = this.statement(`SELECT * FROM events WHERE ${column} = ? AND seq <= ? ORDER BY seq`);
    return (select.all(agent, lastSeq) as Row[]).map(decode);
  }

  /** The events of these types that came after `seq`, up to and including `lastSeq`. */
  eventsAfter(
    seq: number,
    types: readonly NewEvent["type"][],
    lastSeq: number = Number.MAX_SAFE_INTEGER,
  ): DurableEvent[] {
    const select = this.statement(`SELECT * FROM events
      WHERE seq > ? AND seq <= ? AND fact ->> 'type' IN (SELECT value FROM json_each(?)) ORDER BY seq`);
    return (select.all(seq, lastSeq, JSON.stringify(types)) as Row[]).map(decode);
  }

  statement(sql: string): StatementSyncInstance {
    const statement = this.#statements.get(sql) ?? this.#database.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }
}
