// Fits text to columns. Untrusted text must come through `clean`, `oneLine` or `showControls` before it is styled.
import { truncateToWidth, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { counted, headOf, plainText, spelledOut } from "../../../text/index.ts";
import { dim } from "./style.ts";

export const widthOf: (line: string) => number = visibleWidth;

export const clean = (text: string): string => plainText(text).replaceAll("\t", "    ");

export const showControls = (text: string): string => spelledOut(text.replaceAll("\t", "    "));

export const clip = (line: string, width: number): string =>
  widthOf(line) <= width ? line : truncateToWidth(line, Math.max(0, width), "…");

/** Clips a line that may be very long, without measuring all of it. */
export const clipLong = (line: string, width: number): string => clip(clean(headOf(line, width * 8)), width);

/** For a path, whose end says most. The text has no styles. */
export function clipStart(text: string, width: number): string {
  const characters = [...text].slice(-width);
  if (widthOf(text) <= width) return text;
  while (characters.length > 0 && widthOf(characters.join("")) >= width) characters.shift();
  return `…${characters.join("")}`;
}

export const pad = (line: string, width: number): string => {
  const clipped = clip(line, width);
  return clipped + " ".repeat(Math.max(0, width - widthOf(clipped)));
};

/** `right` stands at the right edge, and `left` gets what remains. */
export const spread = (left: string, right: string, width: number): string =>
  right ? `${pad(left, width - widthOf(right) - 1)} ${right}` : clip(left, width);

/** Wraps the text behind a lead, such as a bullet, with its other lines lined up under it. */
export function wrapHanging(lead: string, text: string, width: number): string[] {
  return prefixLines(lead, wrapTextWithAnsi(text, Math.max(2, width - widthOf(lead))));
}

export function prefixLines(lead: string, lines: readonly string[]): string[] {
  const indent = " ".repeat(widthOf(lead));
  return lines.map((line, index) => (index === 0 ? lead : indent) + line).map((line) => line.trimEnd());
}

/** Cleans and wraps text whose lines may be rows of a table. */
export const wrapTable = (text: string, width: number): string[] =>
  text
    ? clean(text)
        .split("\n")
        .flatMap((row) => wrapRow(row, width))
    : [];

/** A last column that has room wraps under itself. Otherwise the columns that do not fit go under the second. */
export function wrapRow(row: string, width: number): string[] {
  if (widthOf(row) <= width) return [row];
  const cells = row.match(/ *\S+(?: \S+)* */g) ?? [];
  const lead = cells.slice(0, -1).join("");
  if (lead && widthOf(lead) <= width * 0.6) return wrapHanging(lead, row.slice(lead.length), width);
  const margin = /^ {0,8}/.exec(row)?.[0] ?? "";
  const fitting = cells.findIndex(
    (_, index) =>
      widthOf(
        cells
          .slice(0, index + 1)
          .join("")
          .trimEnd(),
      ) > width,
  );
  if (fitting < 1) return wrapHanging(margin, row.slice(margin.length), width);
  const indent = " ".repeat(Math.min(widthOf(cells[0] ?? ""), margin.length + 4));
  const rest = cells.slice(fitting).map((cell) => cell.trim());
  return [cells.slice(0, fitting).join("").trimEnd(), ...wrapHanging(indent, rest.join("  "), width)];
}

export const moreLines = (count: number): string => dim(`… ${counted(count, "more line")}`);

/** As many of the parts as fit, in order. */
export function joinFitting(parts: readonly string[], width: number): string {
  const lines = parts.map((_, index) => parts.slice(0, index + 1).join(" · "));
  return lines.findLast((line) => widthOf(line) <= width) ?? clip(parts[0] ?? "", width);
}
