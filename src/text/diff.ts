// Reads and cuts the unified diffs that file tools and approvals carry.
import { headOf } from "./sanitize.ts";

interface DiffLine {
  /** Without one it is a remark, or the gap between two hunks. */
  number?: number;
  /** With its sign. */
  text: string;
}

const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;
const CUT = /^\[The rest .* \+(\d+) -(\d+)\]$/;

export const isDiff = (text: string): boolean => /^--- .*\n\+\+\+ .*\n@@ /.test(text);

/** Also the lines that were cut off. */
export function countChanges(diff: string): { added: number; removed: number } {
  const changes = diff.split("\n").slice(2);
  const [, added, removed] = CUT.exec(changes.at(-1) ?? "") ?? [];
  const count = (sign: string) => changes.filter((line) => line.startsWith(sign)).length;
  return added ? { added: Number(added), removed: Number(removed) } : { added: count("+"), removed: count("-") };
}

export function cutDiff(diff: string, length: number): string {
  if (diff.length <= length) return diff;
  const { added, removed } = countChanges(diff);
  return `${headOf(diff, length)}\n[The rest of the diff is not shown. Lines in all: +${added} -${removed}]`;
}

/** Line numbers take the place of its headers. */
export function diffLines(diff: string): DiffLine[] {
  const lines: DiffLine[] = [];
  let [before, after] = [0, 0];
  for (const text of diff.trimEnd().split("\n").slice(2)) {
    const hunk = HUNK.exec(text);
    if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
    if (hunk) lines.push(...(lines.length > 0 ? [{ text: "⋮" }] : []));
    else if (text.startsWith("-")) lines.push({ number: before++, text });
    else if (/^[+ ]/.test(text)) lines.push({ number: after++, text });
    else if (!text.startsWith("\\")) lines.push({ text });
    if (text.startsWith(" ")) before += 1;
  }
  return lines;
}
