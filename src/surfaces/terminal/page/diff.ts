import type { Changes } from "../../../protocol/index.ts";
import { countChanges, diffLines, isDiff, oneLine } from "../../../text/index.ts";
import { clean, clip, wrapHanging } from "../tty/lines.ts";
import { attention, bad, bold, dim, good, plain, type Style } from "../tty/style.ts";

const STYLES: Record<string, Style> = { "+": good, "-": bad, " ": plain };
const CONFLICT_MARKER = /^([<=>|])\1{6}( |$)/;

export function diffStat(diff: string): string {
  const { added, removed } = countChanges(diff);
  return [added && good(`+${added}`), removed && bad(`-${removed}`)].filter(Boolean).join(" ");
}

/** A unified diff, already made safe to show, with line numbers in place of its headers. */
export function drawDiff(diff: string, width: number, wraps: boolean): string[] {
  const rows = diffLines(diff);
  const gutter = String(rows.reduce((most, { number = 0 }) => Math.max(most, number), 0)).length;
  return rows.flatMap(({ number, text }) => {
    if (number === undefined) return dim(clip(text.padStart(gutter), width));
    const style = STYLES[text.charAt(0)] ?? plain;
    const lead = `${dim(String(number).padStart(gutter))} ${style(text.charAt(0))} `;
    return wraps
      ? wrapHanging(lead, style(text.slice(1)), width)
      : lead + style(clip(text.slice(1, width * 8), width - gutter - 3));
  });
}

/** The clashing lines of a merge, with git's markers set off. */
export const drawConflict = (lines: string, width: number): string[] =>
  clean(lines)
    .split("\n")
    .map((line) => (CONFLICT_MARKER.test(line) ? attention : plain)(clip(line, width)));

export function drawChanges({ diffs, remark }: Changes, width: number): string[] {
  const files = diffs.flatMap(({ path, diff }) =>
    isDiff(diff)
      ? [clip(`${bold(oneLine(path))} ${diffStat(diff)}`, width), ...drawDiff(clean(diff), width, true)]
      : wrapHanging("", clean(diff), width),
  );
  return [...files, ...(remark ? wrapHanging("", dim(clean(remark)), width) : [])];
}
