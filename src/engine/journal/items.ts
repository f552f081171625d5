// The items of a session's maps. Each is stored once, and points to the event that holds its latest outcome.
import type { StatementSyncInstance } from "@photostructure/sqlite";
import { type EndStatus, type ItemOutcome, type Json, MAX_ITEMS, type NewEvent } from "../../protocol/index.ts";
import { checksum, type Row } from "./format.ts";
import { decode } from "./read.ts";

export interface StoredItem {
  index: number;
  value: Json;
  /** That of its latest try that has ended, also while another is under way. */
  outcome?: ItemOutcome;
}

export interface ItemQuery {
  /** The event that created the map. */
  map: number;
  from: number;
  limit: number;
  statuses?: readonly EndStatus[];
  /** Only those below this index. */
  before?: number;
  /** Only those that ended before, or after, this event. */
  endedBefore?: number;
  endedAfter?: number;
}

type ItemRow = { position: number; value: string; value_crc: number } & (Row | { seq: null });

// With a bare parameter as its limit, SQLite would compile the statement again for every call.
const SELECT = `SELECT position, value, items.crc AS value_crc, events.* FROM items LEFT JOIN events USING (seq)
  WHERE map = :map AND position >= :from AND position < :before
    AND (:statuses IS NULL OR instr(:statuses, json_quote(status)))
    AND (:endedBefore IS NULL OR items.seq < :endedBefore) AND (:endedAfter IS NULL OR items.seq > :endedAfter)
  ORDER BY position LIMIT :limit + 0`;

/** A few failures among a million items are found by their index. */
const SELECT_FAILURES = SELECT.replace("items LEFT", "items INDEXED BY failures LEFT").replace(
  "WHERE",
  "WHERE status != 'completed' AND",
);

export class ItemTable {
  readonly #statement: (sql: string) => StatementSyncInstance;

  constructor(statement: (sql: string) => StatementSyncInstance) {
    this.#statement = statement;
  }

  /** To be called in the transaction that stores the event. `items` are those of a map that it creates. */
  update(event: NewEvent, seq: number, items: readonly Json[] = []): void {
    if (event.type === "map_created") {
      const insert = this.#statement("INSERT INTO items (map, position, value, crc) VALUES (?, ?, ?, ?)");
      for (const [index, item] of items.entries()) {
        const json = JSON.stringify(item);
        insert.run(seq, index, json, checksum(json));
      }
    }
    if (event.type === "item_started" && event.earlier)
      this.#statement("UPDATE items SET status = NULL WHERE map = ? AND position = ?").run(event.mapSeq, event.index);
    if (event.type === "item_ended") {
      const update = this.#statement("UPDATE items SET status = ?, seq = ? WHERE map = ? AND position = ?");
      update.run(event.outcome.status, seq, event.mapSeq, event.index);
    }
  }

  find({ map, from, limit, statuses, before = MAX_ITEMS, endedBefore, endedAfter }: ItemQuery): StoredItem[] {
    const select = statuses?.includes("completed") === false ? SELECT_FAILURES : SELECT;
    const filters = {
      statuses: statuses ? JSON.stringify(statuses) : null,
      endedBefore: endedBefore ?? null,
      endedAfter: endedAfter ?? null,
    };
    return (this.#statement(select).all({ map, from, before, limit, ...filters }) as ItemRow[]).map((row) => {
      const { position: index, value } = row;
      if (checksum(value) !== row.value_crc) throw new Error(`item ${index} in the journal fails its checksum`);
      const event = row.seq === null ? undefined : decode(row);
      return { index, value: JSON.parse(value), outcome: event?.type === "item_ended" ? event.outcome : undefined };
    });
  }

  get(map: number, index: number): StoredItem {
    const [item] = this.find({ map, from: index, limit: 1 });
    if (item?.index !== index) throw new Error(`item ${index} is missing from the journal`);
    return item;
  }
}
