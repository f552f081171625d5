// A map's rows as a table for a spreadsheet.

import Papa from "papaparse";
import type { Json, MapRow, MapSpec } from "../../protocol/index.ts";
import { isRecord } from "../../util/index.ts";
import { fieldOf, keyOf, textOf } from "./template.ts";

/** A spreadsheet takes a cell that starts so for a formula. A plain negative number is none. */
const FORMULA = /^(?![+-]\d+([.,]\d+)?$)(\s*[=+\-@＝＋－＠]|[\t\r])/;

export interface RowFormat {
  header: string;
  format(rows: readonly MapRow[]): string;
}

export function tableFormat({ columns, outputSchema, hasBom }: MapSpec, delimiter: string): RowFormat {
  const fields = isRecord(outputSchema?.properties) ? Object.keys(outputSchema.properties) : [];
  const names = columns.length > 0 ? [...columns] : ["item"];
  for (const name of ["status", "reason", ...(fields.length > 0 ? fields : ["result"])]) {
    let free = name;
    while (names.some((taken) => keyOf(taken) === keyOf(free))) free = `map_${free}`;
    names.push(free);
  }
  // A list may hold records beside other values.
  const cellsOf = (value: Json, keys: readonly string[]) =>
    keys.map((key, index) => (isRecord(value) ? (fieldOf(value, key) ?? "") : index === 0 ? value : ""));
  const lineOf = ({ item, status, reason, result, output }: MapRow) => [
    ...(columns.length > 0 ? cellsOf(item, columns) : [item]),
    status,
    reason,
    ...(fields.length > 0 ? cellsOf(output, fields) : [result]),
  ];
  const write = (lines: Json[][]) =>
    `${Papa.unparse(
      lines.map((cells) => cells.map(textOf)),
      { delimiter, escapeFormulae: FORMULA, quotes: (cell) => /[;,\t]/.test(cell) },
    )}\r\n`;
  return { header: (hasBom ? "\uFEFF" : "") + write([names]), format: (rows) => write(rows.map(lineOf)) };
}
