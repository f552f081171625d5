// Replaces text in a file's bytes, leaving every other byte as it is.
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { refusal } from "../../protocol/index.ts";
import { cutDiff } from "../../text/index.ts";
import { checkEncodable, checkWholeCharacters } from "./encoding.ts";
import { explainMiss } from "./near-miss.ts";
import { MAX_FILE_BYTES } from "./versions.ts";

export interface Edit {
  oldText: string;
  newText: string;
  everywhere: boolean;
}

const LONGEST_DIFF = 100_000;
const DIFF_PATIENCE_MS = 200;

// One character for each byte, so that string functions work on a file in any encoding.
const bytewise = (text: string): string => Buffer.from(text).toString("latin1");

export function applyEdit(
  name: string,
  bytes: Buffer,
  { oldText, newText, everywhere }: Edit,
): { bytes: Buffer; count: number } {
  checkEncodable(name, bytes, oldText + newText);
  const content = bytes.toString("latin1");
  const matches = findMatches(content, bytewise(oldText), everywhere);
  if (matches.length === 0) throw refusal(`old_text was not found in ${name}. ${explainMiss(bytes, oldText)}`);
  if (matches.length > 1 && !everywhere) {
    throw refusal(
      `old_text matches ${matches.length} places in ${name}. Include more of the lines around it, or set replace_all.`,
    );
  }
  checkWholeCharacters(name, bytes, oldText[0] === newText[0] ? [] : matches.map(({ start }) => start));
  const replacement = bytewise(newText);
  if (bytes.length + matches.length * (replacement.length - Buffer.byteLength(oldText)) > MAX_FILE_BYTES) {
    throw refusal(`The edit would make ${name} larger than 16 MB.`);
  }
  // Models write \n whatever the file uses, so new lines end like the line that they join.
  const withCrlf = replacement.replace(/\r?\n/g, "\r\n");
  let edited = "";
  let copied = 0;
  for (const { start, end } of matches) {
    const crlf = replacement !== withCrlf && endsInCrlf(content, start);
    edited += content.slice(copied, start) + (crlf ? withCrlf : replacement);
    copied = end;
  }
  return { bytes: Buffer.from(edited + content.slice(copied), "latin1"), count: matches.length };
}

function endsInCrlf(content: string, at: number): boolean {
  const next = content.indexOf("\n", at);
  return content[(next >= 0 ? next : content.lastIndexOf("\n")) - 1] === "\r";
}

/** A line break matches either kind. Overlapping matches count when the text must be unique. */
function findMatches(content: string, wanted: string, everywhere: boolean): { start: number; end: number }[] {
  const text = content.replaceAll("\r\n", "\n");
  const needle = wanted.replaceAll("\r\n", "\n");
  let [inText, inContent] = [0, 0];
  const offsetOf = (index: number) => {
    for (; inText < index; inText++) inContent += content.startsWith("\r\n", inContent) ? 2 : 1;
    return inContent;
  };
  const matches = [];
  for (let at = text.indexOf(needle); at >= 0; at = text.indexOf(needle, at + (everywhere ? needle.length : 1))) {
    matches.push({ start: offsetOf(at), end: offsetOf(at + needle.length) });
  }
  return matches;
}

export function diffOf(name: string, before: Buffer | undefined, after: Buffer | undefined): string {
  const options = { context: 3, timeout: DIFF_PATIENCE_MS, headerOptions: FILE_HEADERS_ONLY };
  const patch = createTwoFilesPatch(
    before ? name : "/dev/null",
    after ? name : "/dev/null",
    String(before ?? ""),
    String(after ?? ""),
    undefined,
    undefined,
    options,
  );
  if (patch === undefined) return `${name}: too many changes to show.`;
  return cutDiff(patch, LONGEST_DIFF);
}
