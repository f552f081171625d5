// Fits text to columns. Foreign text must come through `clean`, `oneLine` or `exposed` before it is styled.
import { truncateToWidth, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { counted, headOf, plainText } from "../../../protocol/index.ts";
import { dim } from "./style.ts";

export const widthOf: (line: string) => number = visibleWidth;

export const clean = (text: string): string => plainText(text).replaceAll("\t", "    ");

/** For what the user approves: nothing is dropped, and what cannot be shown is spelled out. */
export const exposed = (text: string): string =>
  text
    .replaceAll("\t", "    ")
    .replace(/(?!\n)[\p{Cc}\p{Bidi_Control}]/gu, (code) => `\\u{${code.charCodeAt(0).toString(16)}}`);

export const clip = (line: string, width: number): string =>
  widthOf(line) <= width ? line : truncateToWidth(line, Math.max(0, width), "…");

/** Clips a line that may be very long, without measuring all of it. */
export const clipForeign = (line: string, width: number): string => clip(clean(headOf(line, width * 8)), width);

export const pad = (line: string, width: number): string => {
  const clipped = clip(line, width);
  return clipped + " ".repeat(Math.max(0, width - widthOf(clipped)));
};

/** `right` stands at the right edge, and `left` gets what remains. */
export const spread = (left: string, right: string, width: number): string =>
  right ? `${pad(left, width - widthOf(right) - 1)} ${right}` : clip(left, width);

/** Wraps the text behind a lead, such as a bullet, with its other lines lined up under it. */
export function hang(lead: string, text: string, width: number): string[] {
  return behind(lead, wrapTextWithAnsi(text, Math.max(2, width - widthOf(lead))));
}

export function behind(lead: string, lines: readonly string[]): string[] {
  const indent = " ".repeat(widthOf(lead));
  return lines.map((line, index) => (index === 0 ? lead + line : line && indent + line));
}

/** Wraps a row of a table under its last column, where that leaves room. */
export function wrapRow(row: string, width: number): string[] {
  const lead = /^.*\S {2,}(?=\S)/.exec(row.slice(0, width * 0.6))?.[0] ?? /^ {0,8}/.exec(row)?.[0] ?? "";
  return hang(lead, row.slice(lead.length), width);
}

export const moreLines = (count: number): string => dim(`… ${counted(count, "more line")}`);

/** As many of the parts as fit, in order. */
export function joinFitting(parts: readonly string[], width: number): string {
  const lines = parts.map((_, index) => parts.slice(0, index + 1).join(" · "));
  return lines.findLast((line) => widthOf(line) <= width) ?? clip(parts[0] ?? "", width);
}
