import { clip, hang } from "../tty/lines.ts";
import { bad, dim, good, plain, type Style } from "../tty/style.ts";

const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;
const STYLES: Record<string, Style> = { "+": good, "-": bad, " ": plain };

export const isDiff = (text: string): boolean => /^--- .*\n\+\+\+ .*\n@@ /.test(text);

export function diffStat(diff: string): string {
  const changes = diff.split("\n").slice(2);
  const count = (sign: string) => changes.filter((line) => line.startsWith(sign)).length;
  return [count("+") && good(`+${count("+")}`), count("-") && bad(`-${count("-")}`)].filter(Boolean).join(" ");
}

/** A unified diff, already made safe to show, with line numbers in place of its headers. */
export function drawDiff(diff: string, width: number, wraps: boolean): string[] {
  const rows: { number?: number; text: string }[] = [];
  let [before, after] = [0, 0];
  for (const text of diff.trimEnd().split("\n").slice(2)) {
    const hunk = HUNK.exec(text);
    if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
    if (hunk) rows.push(...(rows.length > 0 ? [{ text: "⋮" }] : []));
    else if (text.startsWith("-")) rows.push({ number: before++, text });
    else if (/^[+ ]/.test(text)) rows.push({ number: after++, text });
    else if (!text.startsWith("\\")) rows.push({ text });
    if (text.startsWith(" ")) before += 1;
  }
  const gutter = String(Math.max(before, after)).length;
  return rows.flatMap(({ number, text }) => {
    if (number === undefined) return dim(clip(text.padStart(gutter), width));
    const style = STYLES[text.charAt(0)] ?? plain;
    const lead = `${dim(String(number).padStart(gutter))} ${style(text.charAt(0))} `;
    return wraps
      ? hang(lead, style(text.slice(1)), width)
      : lead + style(clip(text.slice(1, width * 8), width - gutter - 3));
  });
}
