// Numbers, times, lists and tables, read and written the same way on every surface.
import { distance } from "fastest-levenshtein";

const SCALES: Record<string, number> = { k: 1e3, m: 1e6 };

/** Reads `12`, `0.5`, `100_000`, `100,000`, `100k` and `1.5m`. */
export function parseAmount(text: string): number | undefined {
  const match = /^((?:\d+|\d{1,3}(?:[_,]\d{3})+)?(?:\.\d+)?)([km])?$/i.exec(text.trim());
  if (!match?.[1]) return undefined;
  const amount = Number(match[1].replace(/[_,]/g, ""));
  const scale = SCALES[match[2]?.toLowerCase() ?? ""];
  return scale ? Math.round(amount * scale) : amount;
}

const MS_IN: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };
const DURATION_PART =
  /(\d+(?:\.\d+)?)\s*(ms|s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:rs?|ours?)?|d(?:ays?)?|w(?:eeks?)?)\s*/g;

/** Reads `90s`, `1h30m`, `30d` and `2 weeks`, as milliseconds. */
export function parseDuration(text: string): number | undefined {
  let ms: number | undefined;
  const rest = text.toLowerCase().replace(DURATION_PART, (_, count: string, unit: string) => {
    ms = (ms ?? 0) + Number(count) * (MS_IN[unit] ?? MS_IN[unit.charAt(0)] ?? 0);
    return "";
  });
  return rest.trim() === "" ? ms : undefined;
}

export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)}ms`;
  if (ms < 59_500) return `${Number((ms / 1000).toFixed(ms < 10_000 ? 1 : 0))}s`;
  const seconds = Math.round(ms / 1000);
  const units = { h: Math.floor(seconds / 3600), m: Math.floor(seconds / 60) % 60, s: seconds % 60 };
  return Object.entries(units)
    .flatMap(([unit, count]) => (count ? `${count}${unit}` : []))
    .join(" ");
}

/** As in 9s, 1m05s and 2h03m: it ticks without changing its width much. */
export function formatClock(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  const two = (count: number) => String(Math.floor(count) % 60).padStart(2, "0");
  if (seconds < 60) return `${seconds}s`;
  return seconds < 3600
    ? `${Math.floor(seconds / 60)}m${two(seconds)}s`
    : `${Math.floor(seconds / 3600)}h${two(seconds / 60)}m`;
}

// Not toLocaleString: loading the locale data costs more than the rest of start-up.
export const formatCount = (count: number): string => String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");

/** As in 950, 12.3k, 200k and 1.2M. */
export function formatCompact(count: number): string {
  if (count < 999.5) return String(Math.round(count));
  const [scaled, unit] = count < 999_500 ? [count / 1e3, "k"] : [count / 1e6, "M"];
  return `${Number(scaled.toFixed(scaled < 100 ? 1 : 0))}${unit}`;
}

/** As in 2026-03-09 17:05:30. */
export const formatLocalTime = (ms: number): string =>
  new Date(ms - new Date(ms).getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace("T", " ");

export const formatUsd = (usd: number): string =>
  `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2).replace(/\B(?=(\d{3})+\.)/g, ",")}`;

export const counted = (count: number, noun: string): string =>
  `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

export const capitalized = (text: string): string => text.replace(/^./, (first) => first.toUpperCase());

/** CJK takes two columns. So do emoji, which are two code units already. */
const columnsOf = (text: string): number => text.length + (text.match(/[\u2e80-\ud7a3\uff01-\uff60]/g)?.length ?? 0);

/** Lines up rows in columns. */
export function formatTable(rows: readonly (readonly string[])[], indent = ""): string {
  const widths: number[] = [];
  for (const row of rows) for (const [i, cell] of row.entries()) widths[i] = Math.max(widths[i] ?? 0, columnsOf(cell));
  const padded = (cell: string, i: number) => cell + " ".repeat((widths[i] ?? 0) - columnsOf(cell));
  return rows.map((row) => indent + row.map(padded).join("  ").trimEnd()).join("\n");
}

/** A sentence to add to a complaint about `word`, if it looks like a slip for one of the candidates. */
export function didYouMean(word: string, candidates: readonly string[]): string {
  const editsTo = (candidate: string) => (candidate.startsWith(word) ? 0 : distance(word.slice(0, 64), candidate));
  const ranked = candidates.map((candidate) => ({ candidate, edits: editsTo(candidate) }));
  const [best] = ranked.sort((a, b) => a.edits - b.edits);
  return best && best.edits <= Math.max(2, Math.min(word.length, 64) / 3) ? ` Did you mean ${best.candidate}?` : "";
}

/** As in `a, b and c`. Not Intl.ListFormat, which loads the locale data. */
export const joinWithAnd = (items: readonly string[]): string =>
  items.length > 1 ? `${items.slice(0, -1).join(", ")} and ${items.at(-1)}` : items.join("");

/** As in `a, b and 3 more`. */
export const firstFew = (items: readonly string[], most: number): string =>
  items.slice(0, most).join(", ") + (items.length > most ? ` and ${items.length - most} more` : "");

export const shortId = (id: string): string => id.slice(0, 8);
