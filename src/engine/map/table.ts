// Reads a table as spreadsheets save it.

import Papa from "papaparse";
import { type Json, MAX_ITEMS, misuse } from "../../protocol/index.ts";
import { counted, oneLine } from "../../text/index.ts";
import { keyOf } from "./template.ts";

const DELIMITERS = [",", ";", "\t"];
/** The header is looked for in so many rows that are not empty. */
const ROWS_SAMPLED = 50;

interface Row {
  cells: string[];
  /** Where it starts in the text. */
  start: number;
  isBroken: boolean;
}

interface Layout {
  delimiter: string;
  header: Row;
  /** A row above the header that could be the header itself. */
  rival?: Row;
  hasWantedNames: boolean;
  splitsMostRows: boolean;
  misfits: number;
}

/** `wanted` are the columns that the placeholders name. It stops one record past the limit. */
export function readTable(
  name: string,
  whole: string,
  wanted: readonly string[],
): { columns: string[]; items: Json[]; warning?: string } {
  // Excel may name its delimiter in a first line.
  const text = whole.replace(/\r\n?/g, "\n").replace(/^"?sep=."?$/im, (line, at) => (at === 0 ? "" : line));
  const placeOf = ({ start }: Row) => `${name}, line ${text.slice(0, start).split("\n").length}`;
  const delimiters = /\.tsv$/i.test(name) ? DELIMITERS.toReversed() : DELIMITERS;
  const [layout] = delimiters.flatMap((delimiter) => layoutWith(text, delimiter, wanted) ?? []).sort(byMerit);
  if (!layout) return { columns: [], items: [] };
  const { delimiter, header, rival } = layout;
  if (rival)
    throw misuse(
      `${placeOf(rival)}: this could be a title, or a header with an unnamed column. Name every column, or use one as a placeholder.`,
    );
  const columns = header.cells.slice(0, widthOf(header)).map((cell, index) => cell.trim() || `column ${index + 1}`);
  const firstAt = new Map(columns.map((column, index) => [keyOf(column), index] as const).reverse());
  const repeated = columns.find((column, index) => firstAt.get(keyOf(column)) !== index);
  if (repeated) throw misuse(`${placeOf(header)}: two columns are called "${repeated}". Rename one of them.`);

  // A header that is typed with a space after each delimiter shows that the rows are too.
  const isSpaced = columns.length > 1 && header.cells.slice(1, columns.length).every((cell) => cell.startsWith(" "));
  const cellOf = ({ cells }: Row, at: number) => (isSpaced ? cells[at]?.replace(/^ /, "") : cells[at]) ?? "";
  const items: Json[] = [];
  let short: Row | undefined;
  eachRow(text, delimiter, (row) => {
    if (row.start < header.start) return true;
    if (row.isBroken)
      throw misuse(`${placeOf(row)}: a quote is not closed, or text follows it. Within quotes, write a quote twice.`);
    if (widthOf(row) > columns.length)
      throw misuse(
        `${placeOf(row)}: it has ${counted(widthOf(row), "cell")}, and the header only ${columns.length}. Name every column, and put a cell that holds ${JSON.stringify(delimiter)} in quotes, with no space before them.`,
      );
    if (row.cells.length < columns.length) short ??= row;
    if (row.start > header.start) items.push(Object.fromEntries(columns.map((key, at) => [key, cellOf(row, at)])));
    return items.length <= MAX_ITEMS;
  });
  const warnings = [
    // With no name to go by, a file that has no header would lose its first row unnoticed.
    wanted.length === 0 && `${placeOf(header)} is taken for the header: ${oneLine(columns.join(", "), 200)}.`,
    short && `${placeOf(short)} has fewer cells than the header. The missing ones are taken to be empty.`,
  ];
  return { columns, items, warning: warnings.filter(Boolean).join(" ") || undefined };
}

/** Passes over empty rows, and goes on while `visit` returns true. */
function eachRow(text: string, delimiter: string, visit: (row: Row) => boolean): void {
  let start = 0;
  Papa.parse<string[]>(text, {
    delimiter,
    newline: "\n",
    fastMode: false,
    step({ data: cells, errors, meta }, parser) {
      const row = { cells, start, isBroken: errors.length > 0 };
      start = meta.cursor;
      if ((widthOf(row) > 0 || row.isBroken) && !visit(row)) parser.abort();
    },
  });
}

const isFilled = (cell: string): boolean => cell.trim() !== "";

/** Up to its last cell that is not empty. */
const widthOf = ({ cells }: Row): number => cells.findLastIndex(isFilled) + 1;

function layoutWith(text: string, delimiter: string, wanted: readonly string[]): Layout | undefined {
  const rows: Row[] = [];
  eachRow(text, delimiter, (row) => rows.push(row) < ROWS_SAMPLED);
  const widths = rows.map(widthOf).sort((a, b) => a - b);
  // One row with too many cells is an error, and does not set the width.
  const width = widths[Math.floor(widths.length / 2)] ?? 0;
  // A table from pandas or R leaves its first column unnamed.
  const isFull = (row: Row) => widthOf(row) >= width && row.cells.slice(width > 1 ? 1 : 0, width).every(isFilled);
  const hasNames = ({ cells }: Row) => wanted.every((name) => cells.some((cell) => keyOf(cell) === keyOf(name)));
  const named = rows.filter(hasNames);
  const header = named.find(isFull) ?? named[0] ?? rows.find(isFull) ?? rows[0];
  if (!header) return undefined;
  const [above, body] = [rows.slice(0, rows.indexOf(header)), rows.slice(rows.indexOf(header))];
  const isMostlyFull = (row: Row) => widthOf(row) >= width && row.cells.filter(isFilled).length * 2 > width;
  return {
    delimiter,
    header,
    rival: wanted.length === 0 ? above.find(isMostlyFull) : undefined,
    hasWantedNames: named.length > 0,
    splitsMostRows: widthOf(header) > 1 && body.filter(({ cells }) => cells.length > 1).length * 2 > rows.length,
    misfits: body.filter((row) => row.isBroken || widthOf(row) > widthOf(header)).length,
  };
}

/** The best first. */
const byMerit = (a: Layout, b: Layout): number =>
  Number(b.hasWantedNames) - Number(a.hasWantedNames) ||
  Number(b.splitsMostRows) - Number(a.splitsMostRows) ||
  a.misfits - b.misfits ||
  widthOf(b.header) - widthOf(a.header);
