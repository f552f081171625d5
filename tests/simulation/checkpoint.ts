// A checkpoint is only a cache, so the state that is read through it must be that of a replay from the first event.
import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { readEvents, readState } from "../../src/engine/journal/read.ts";
import { emptyFleet, foldFleet } from "../../src/protocol/index.ts";
import { journalPath } from "../support/journal.ts";

/** The fields of the state in which the two differ. */
export function checkpointDifferences(home: string): string[] {
  const folder = dirname(journalPath(home));
  const replayed = emptyFleet();
  readEvents(folder, (event) => foldFleet(replayed, event));
  const [whole, short] = [replayed, readState(folder)].map(plain) as Record<string, unknown>[];
  return Object.keys({ ...whole, ...short }).filter((key) => !isDeepStrictEqual(whole[key], short[key]));
}

/** Without the fields that are undefined. Whatever else JSON would lose is kept, so that the loss shows. */
function plain(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(plain);
  if (!value || typeof value !== "object" || Symbol.iterator in value) return value;
  const fields = Object.entries(value).filter(([, field]) => field !== undefined);
  return Object.fromEntries(fields.map(([key, field]) => [key, plain(field)]));
}
