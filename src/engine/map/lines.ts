// The text of a list, and its lines.

import { MAX_ITEMS, misuse } from "../../protocol/index.ts";
import { attempt } from "../../util/index.ts";

export const MAX_ITEMS_MB = 200;

export const isWorkbook = (name: string): boolean => /\.(xls[xmb]?|ods|numbers)$/i.test(name);

/** Undefined unless the bytes are valid UTF-8 with no NUL. */
export function utf8TextOf(bytes: Uint8Array): string | undefined {
  const text = attempt(() => new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  return text?.includes("\0") ? undefined : text;
}

export function decodeItems(name: string, bytes: Uint8Array): string {
  const text = utf8TextOf(bytes);
  if (text !== undefined) return text;
  const lenient = new TextDecoder().decode(bytes);
  const line = lenient.slice(0, lenient.search(/[\0\uFFFD]/)).split("\n").length;
  throw misuse(`${name}, line ${line}: it is not UTF-8 text. Save it as UTF-8; Excel calls that "CSV UTF-8".`);
}

/** Leaves out empty lines, and stops one past the limit. */
export function linesIn<Item>(text: string, read: (line: string, number: number) => Item): Item[] {
  const items: Item[] = [];
  let number = 0;
  for (const [, line = ""] of text.matchAll(/([^\r\n]*)(?:\r\n?|\n|$)/g)) {
    number++;
    if (line.trim() && items.push(read(line.trim(), number)) > MAX_ITEMS) break;
  }
  return items;
}

export const textLines = (name: string, bytes: Uint8Array): string[] => linesIn(decodeItems(name, bytes), String);
