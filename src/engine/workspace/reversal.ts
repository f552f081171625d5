// Takes one change out of a file that has been changed again since.

import { isDeepStrictEqual } from "node:util";
import { diffArrays } from "diff";
import { isBinary } from "./versions.ts";

const PATIENCE_MS = 2000;

/** The lines from `start` up to `end` give way to `lines`. */
interface Hunk {
  start: number;
  end: number;
  lines: string[];
}

// Latin-1 carries every byte there and back.
const linesOf = (bytes: Buffer): string[] => bytes.toString("latin1").match(/[^\n]*\n|[^\n]+/g) ?? [];

/** `now`, less the change from `before` to `after`. Undefined where a later change overlaps it. */
export function withoutChange(now: Buffer, before: Buffer, after: Buffer): Buffer | undefined {
  if (now.equals(after) || now.equals(before)) return before;
  if ([now, before, after].some(isBinary)) return undefined;
  const lines = linesOf(after);
  const [all, later] = [hunksFrom(lines, linesOf(before)), hunksFrom(lines, linesOf(now))];
  // Somebody may have taken a part of it back already.
  const back = all?.filter((one) => !later?.some((other) => isDeepStrictEqual(one, other)));
  if (!back || !later || back.some((one) => later.some((other) => overlap(one, other)))) return undefined;
  const pieces: string[] = [];
  let at = 0;
  for (const hunk of [...back, ...later].sort((a, b) => a.start - b.start || a.end - b.end)) {
    pieces.push(lines.slice(at, hunk.start).join(""), hunk.lines.join(""));
    at = hunk.end;
  }
  return Buffer.from(pieces.join("") + lines.slice(at).join(""), "latin1");
}

const overlap = (a: Hunk, b: Hunk): boolean =>
  (a.start < b.end && b.start < a.end) || (a.start === b.start && a.end === b.end);

function hunksFrom(from: string[], to: string[]): Hunk[] | undefined {
  const changes = diffArrays(from, to, { timeout: PATIENCE_MS });
  const hunks: Hunk[] = [];
  let at = 0;
  for (const { added, removed, value } of changes ?? []) {
    if ((added || removed) && hunks.at(-1)?.end !== at) hunks.push({ start: at, end: at, lines: [] });
    if (!added) at += value.length;
    const hunk = hunks.at(-1);
    if (hunk && added) hunk.lines = hunk.lines.concat(value);
    if (hunk && removed) hunk.end = at;
  }
  return changes && hunks;
}
