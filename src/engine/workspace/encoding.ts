// What the file tools do about encodings, line ends and byte order marks. No encoding is ever guessed.
import { isUtf8 } from "node:buffer";
import { refusal } from "../../protocol/index.ts";
import { isBinary } from "./versions.ts";

const BOM = "\uFEFF";
const WIDE_MARKS = { fffe0000: "UTF-32", "0000feff": "UTF-32", fffe: "UTF-16", feff: "UTF-16" };

const CONVERT = "convert it with a command such as iconv, if the user agrees";

export const NOT_UTF8_NOTICE =
  "[This file is not UTF-8, and \uFFFD stands for bytes that cannot be shown. Only edit_file can change it, with ASCII text.]";

/** Throws unless the file that starts with these bytes can be shown as text. */
export function checkText(name: string, start: Buffer): void {
  const head = start.toString("hex", 0, 4);
  const wide = Object.entries(WIDE_MARKS).find(([mark]) => head.startsWith(mark))?.[1];
  if (wide) {
    throw refusal(
      `${name} has the byte order mark of ${wide}, and the file tools take only UTF-8. Read it with the command iconv -f ${wide} -t UTF-8. Change it with a command that keeps its encoding.`,
    );
  }
  if (isBinary(start))
    throw refusal(`${name} is a binary file, or UTF-16 without a byte order mark: it has NUL bytes. Use a command.`);
}

/** Throws unless the texts can be looked for in the file, and put into it. ASCII is the same in Latin-1 and its like. */
export function checkEncodable(name: string, bytes: Buffer, text: string): void {
  checkText(name, bytes);
  const character = /\P{ASCII}/u.exec(text)?.[0];
  if (character && !isUtf8(bytes)) {
    throw refusal(
      `${name} is not UTF-8, so the bytes for "${character}" in it are not known. Nothing was changed. Keep the change to ASCII text, or ${CONVERT}.`,
    );
  }
}

/** In Shift JIS, GBK and Big5, the second byte of a character may look like an ASCII letter or a backslash. */
export function checkWholeCharacters(name: string, bytes: Buffer, changedAt: readonly number[]): void {
  const maySplit = (at: number) => (bytes[at - 1] ?? 0) > 0x80 && /[@-~]/.test(bytes.toString("latin1", at, at + 1));
  if (changedAt.some(maySplit) && !isUtf8(bytes)) {
    throw refusal(
      `${name} is not UTF-8, and old_text starts right after a byte that is not ASCII, perhaps in the middle of a character. Nothing was changed. Start it elsewhere, or ${CONVERT}.`,
    );
  }
}

/** Throws if writing the file anew would lose what could not be shown of it. */
export function checkReplaceable(name: string, bytes: Buffer): void {
  checkText(name, bytes);
  if (!isUtf8(bytes)) {
    throw refusal(
      `${name} is not UTF-8, so writing all of it would damage its other characters. Nothing was changed. Use edit_file with ASCII text, or ${CONVERT}.`,
    );
  }
}

/** A model sees neither the mark nor the line ends of a file, so its new content gets those of the old. */
export function inStyleOf(before: Buffer, content: string): { text: string; kept: string[] } {
  const old = before.toString();
  const mark = old.startsWith(BOM) && !content.startsWith(BOM) ? BOM : "";
  const marked = mark + content;
  const text = old.includes("\r") ? withLineEndsOf(old, marked) : marked;
  const ends = old.includes("\n") ? "CRLF line ends" : "CR line ends";
  return { text, kept: [...(text === marked ? [] : [ends]), ...(mark ? ["byte order mark"] : [])] };
}

/** Where the ends are mixed, a line that stays keeps its own, and a new one gets the more usual. */
function withLineEndsOf(old: string, content: string): string {
  if (!old.includes("\n")) return content.replace(/\r?\n/g, "\r");
  if (!/(?<!\r)\n/.test(old)) return content.replace(/\r?\n/g, "\r\n");
  const lines = old.split("\n").slice(0, -1);
  const ends = new Map<string, string[]>();
  for (const line of lines.toReversed()) {
    const text = line.replace(/\r$/, "");
    if (!ends.has(text)) ends.set(text, []);
    ends.get(text)?.push(text === line ? "\n" : "\r\n");
  }
  const usual = lines.filter((line) => line.endsWith("\r")).length * 2 > lines.length ? "\r\n" : "\n";
  const written = content.split("\n");
  const rest = written.pop();
  return written.map((line) => line + (line.endsWith("\r") ? "\n" : (ends.get(line)?.pop() ?? usual))).join("") + rest;
}
