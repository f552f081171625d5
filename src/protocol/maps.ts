// A map runs one task over a list. It is listed as a sub-agent that runs no model, and its items are its children.

import type { Json, JsonSchema } from "./conversation.ts";
import type { EndStatus, Status } from "./status.ts";
import type { Usage } from "./usage.ts";

export const MAX_ITEMS = 1_000_000;
/** So many items that fail in a row pause their map. */
export const MAX_FAILURES_IN_A_ROW = 10;

/** It takes one of `items`, `itemsFile` and `glob`. Paths are relative to the workspace. */
export interface MapRequest {
  /** With placeholders, such as `{{item}}`. `check` and `paths` can have them too. */
  task: string;
  items?: readonly Json[];
  /** Lines, CSV, TSV, JSON Lines or a JSON list, by its extension. */
  itemsFile?: string;
  /** Each file that matches, and that git does not ignore, is an item. */
  glob?: string;
  /** The file for the rows: CSV or TSV by its extension, and otherwise JSON Lines. */
  output?: string;
  /** Only so many items run, until the map is resumed. */
  first?: number;
  /** The rest are as in a delegation, and hold for each item. */
  agent?: string;
  model?: string;
  paths?: string[];
  check?: string;
  outputSchema?: JsonSchema;
  isolation?: "worktree";
  remote?: boolean;
  maxSteps?: number;
  maxTokens?: number;
}

/** How a map that has stopped short goes on. */
export interface MapResumption extends Pick<MapRequest, "first" | "output" | "model" | "maxSteps" | "maxTokens"> {
  /** The items that did not complete run again. They count toward `first`. */
  retry?: boolean;
}

/** The items' kind, model and steps are those of the map's own agent. */
export interface MapSpec extends Pick<MapRequest, "task" | "paths" | "outputSchema" | "maxTokens"> {
  total: number;
  /** So many characters at the start of the task are the same for every item. */
  fixedLength?: number;
  /** The items are the names of files. */
  isOfFiles: boolean;
  /** The names of the fields, if the items are records. */
  columns: string[];
  /** The table that the items came from had a byte order mark. */
  hasBom?: boolean;
  check?: { command: string; isApproved: boolean };
  isolated?: boolean;
  /** The user approved writing below these, as far as an item's own paths go. */
  approvedPaths?: string[];
  /** The prompts of the items' first requests together, which is the least that the map can cost. */
  estimate: Usage;
  /** It has more items than an agent may start by itself, so it began with a trial. */
  needsConsent?: boolean;
}

/** What stays of an item once it has finished. `files` and `usage` include those of earlier tries. */
export interface ItemOutcome {
  status: EndStatus;
  reason: string | null;
  result: string | null;
  files: string[];
  uncertainFiles?: string[];
  /** Only of a remote item: the worker that had it last. */
  worker?: string;
  usage: Usage;
}

/** An item is `pending` until it starts, and again if it was cut short with its map. */
export type ItemStatus = Status | "pending";

export interface MapRow<Output = Json> extends Omit<ItemOutcome, "status"> {
  index: number;
  /** The line, path or record. */
  item: Json;
  status: ItemStatus;
  /** The result as a value, if the map has a schema and the item has completed. */
  output: Output | null;
}

/** For a file or a pipe, where an item that is at work is as good as pending. */
export const asStoredRow = (row: MapRow): MapRow =>
  ["queued", "running", "waiting", "paused"].includes(row.status) ? { ...row, status: "pending", reason: null } : row;

export const FAILURES: readonly EndStatus[] = ["failed", "incomplete", "stopped"];

/** `running` stands for every live status, and `failures` for every end but `completed`. */
export const ITEM_FILTERS = ["running", "pending", "completed", "failures", "failed", "incomplete", "stopped"] as const;
export type ItemFilter = (typeof ITEM_FILTERS)[number];

export interface MapChange {
  /** No item starts from this index on. */
  limit?: number;
  /** The limit is that of a trial, at whose end the user is asked. Any other was the user's own choice. */
  isTrial?: boolean;
  /** So many of the items that have failed so far, from this index on, are to run again. */
  retry?: { count: number; from: number };
  /** How many items may be at work. */
  concurrency?: number;
  /** For the items that start from now on. */
  model?: string;
  maxSteps?: number;
  maxTokens?: number;
  output?: {
    path: string;
    /** Of the contents that count as the map's own: the latest that it wrote, or was about to. */
    hashes: string[];
    /** Stands for the rows that the file is known to hold. */
    version?: string;
  };
}

/** `mapSeq` is the number of the event that created the map, under which the journal keeps its items. */
export type MapEvent =
  | { type: "map_created"; agent: string; spec: MapSpec }
  | ({ type: "map_changed"; agent: string } & MapChange)
  /** It creates the item's agent. One whose `earlier` try left unmerged work `goesOn`, with its conversation and worktree. */
  | {
      type: "item_started";
      agent: string;
      mapSeq: number;
      index: number;
      earlier?: Pick<ItemOutcome, "status" | "usage">;
      goesOn?: true;
    }
  /** The agent leaves the state, unless it has unmerged work. `isUnfit` says that the item could not even be tried. */
  | { type: "item_ended"; agent: string; mapSeq: number; index: number; outcome: ItemOutcome; isUnfit?: true };

const INDEX_DIGITS = 8;
const NO_INDEX = "0".repeat(INDEX_DIGITS);

/** An item's id is that of its map with a number at the end, so that neither has to be looked up from the other. */
export const mapIdOf = (id: string): string => id.slice(0, -INDEX_DIGITS) + NO_INDEX;

export const itemIdOf = (mapId: string, index: number): string =>
  mapId.slice(0, -INDEX_DIGITS) + String(index + 1).padStart(INDEX_DIGITS, "0");

export const indexOfItem = (id: string): number => Number(id.slice(-INDEX_DIGITS)) - 1;
