// Explains an edit that matched nothing: where the file comes nearest, and what differs there. It never picks a match.
import { counted } from "../../text/index.ts";

/** A place in the file, and the place in old_text that stands for it. */
interface Alignment {
  inFile: number;
  inWanted: number;
}

// Together these bound the work, whatever the sizes of the file and of old_text.
const WANTED_CONSIDERED = 4000;
const ANCHORS_OF_A_KIND = 12;
const LONGEST_ANCHOR = 60;
const PLACES_OF_AN_ANCHOR = 40;
const REACH = 300;

const LINES_AROUND = 6;
const LONGEST_LINE = 240;
const SNIPPET = 24;
const ENOUGH_IN_COMMON = 12;

/** Characters that are easily taken for another, or for nothing. */
const LOOKALIKES: readonly { pattern: RegExp; name: string; plain: string }[] = [
  { pattern: /[‘’‚′]/g, name: "a curly quote", plain: "'" },
  { pattern: /[“”„″]/g, name: "a curly quote", plain: '"' },
  { pattern: /[\u2010-\u2015\u2212]/g, name: "a dash", plain: "-" },
  { pattern: /…/g, name: "an ellipsis", plain: "..." },
  { pattern: /[\u00A0\u2007\u202F]/g, name: "a no-break space", plain: "" },
  { pattern: /[\u2000-\u200A\u3000]/g, name: "an unusual space", plain: "" },
  { pattern: /[\p{Cf}\r]/gu, name: "an invisible character", plain: "" },
  { pattern: /[\u0300-\u036F]/g, name: "a combining accent", plain: "" },
  { pattern: /\uFFFD/g, name: "a character that cannot be shown", plain: "" },
];
const BLANKS: Record<string, string> = { " ": "a space", "\t": "a tab", "\n": "a line break", "": "nothing more" };

export function explainMiss(bytes: Buffer, oldText: string): string {
  const file = new TextDecoder().decode(bytes).replaceAll("\r\n", "\n");
  const wanted = oldText.replaceAll("\r\n", "\n");
  const unnumbered = wanted.replace(/^ *\d+\t/gm, "");
  if (unnumbered !== wanted && unnumbered.trim() && file.includes(unnumbered))
    return "It has the line numbers of read_file in it. Leave them out.";
  const nearest = nearestTo(file, wanted);
  if (!nearest) return "Nothing in it comes close. The file may have changed: read it again and copy the text exactly.";
  const differences = [-1 as const, 1 as const].flatMap((way) => differenceFrom(file, wanted, nearest, way) ?? []);
  const lines = linesAround(file, wanted, differences[0] ?? nearest);
  const told = differences.map(({ inFile, text }) => `Line ${lineNumberAt(file, inFile)} ${text}.`);
  const others = [...new Set(lines.join(""))]
    .filter((character) => lookalikeOf(character) && !wanted.includes(character))
    .map(nameOf)
    .filter((name) => !told.some((sentence) => sentence.includes(name)));
  const also = others.length > 0 ? [`These lines also have ${others.join(", ")}.`] : [];
  const advice = "Nothing was changed. If this is the place, copy its text exactly, without the line numbers.";
  return ["The nearest lines are:", ...lines, [...new Set(told), ...also, advice].join(" ")].join("\n");
}

/** Looks for pieces of old_text, and takes the place around which most of the rest agrees. */
function nearestTo(file: string, wanted: string): Alignment | undefined {
  let best: Alignment | undefined;
  let most = Math.min(ENOUGH_IN_COMMON, loosely(wanted.slice(0, WANTED_CONSIDERED)).length / 2) - 1;
  for (const [anchor, inWanted] of anchorsIn(wanted.slice(0, WANTED_CONSIDERED))) {
    const [before, after] = sidesOf(wanted, inWanted, REACH);
    let inFile = file.indexOf(anchor);
    for (let places = 0; inFile >= 0 && places < PLACES_OF_AN_ANCHOR; places++) {
      const [left, right] = sidesOf(file, inFile, 2 * Math.min(REACH, wanted.length));
      const common = agreement(left, left.length, before, before.length, -1) + agreement(right, 0, after, 0, 1);
      if (common > most) [best, most] = [{ inFile, inWanted }, common];
      inFile = file.indexOf(anchor, inFile + anchor.length);
    }
  }
  return best;
}

/** The longest phrases that are free of the usual slips, and the longest words, each with its place. */
function anchorsIn(wanted: string): Map<string, number> {
  const phrases = /[^\s'"‘’“”–—-]+( [^\s'"‘’“”–—-]+)*/g;
  const words = /[\p{L}_]{2,12}|\p{N}+/gu;
  const longest = (pattern: RegExp) =>
    [...new Map([...wanted.matchAll(pattern)].map(({ 0: text, index }) => [text.slice(0, LONGEST_ANCHOR), index]))]
      .sort(([a], [b]) => b.length - a.length)
      .slice(0, ANCHORS_OF_A_KIND);
  return new Map([phrases, words].flatMap(longest));
}

const sidesOf = (text: string, at: number, reach: number): [string, string] => [
  loosely(text.slice(Math.max(0, at - reach), at)),
  loosely(text.slice(at, at + reach)),
];

const loosely = (text: string): string =>
  LOOKALIKES.reduce((rest, { pattern, plain }) => rest.replace(pattern, plain), text.normalize("NFD"))
    .replace(/\s+/g, "")
    .toLowerCase();

/** How many characters are the same, going one way from a place in each text. */
function agreement(a: string, inA: number, b: string, inB: number, way: 1 | -1): number {
  let count = 0;
  for (let step = way === 1 ? 0 : -1; b[inB + step] !== undefined && a[inA + step] === b[inB + step]; step += way)
    count++;
  return count;
}

/** The first difference on one side of the alignment. */
function differenceFrom(
  file: string,
  wanted: string,
  from: Alignment,
  way: 1 | -1,
): (Alignment & { text: string }) | undefined {
  const same = way * agreement(file, from.inFile, wanted, from.inWanted, way);
  const [inFile, inWanted] = [from.inFile + same, from.inWanted + same];
  if (inWanted === (way === 1 ? wanted.length : 0)) return undefined;
  const [has, wants] = [indentAt(file, inFile), indentAt(wanted, inWanted)];
  const text =
    has !== undefined && wants !== undefined && has !== wants
      ? `has ${describeIndent(has)} of indentation where old_text has ${describeIndent(wants)}`
      : `has ${describeAt(file, inFile, way)} where old_text has ${describeAt(wanted, inWanted, way)}`;
  return { inFile, inWanted, text };
}

const lineStartAt = (text: string, at: number): number => (at > 0 ? text.lastIndexOf("\n", at - 1) + 1 : 0);

/** The indentation of a line that has text, if the place lies within it. */
function indentAt(text: string, at: number): string | undefined {
  const start = lineStartAt(text, at);
  const indent = /^[ \t]*(?=\S)/.exec(text.slice(start, start + LONGEST_LINE))?.[0];
  return indent !== undefined && at <= start + indent.length ? indent : undefined;
}

function describeIndent(indent: string): string {
  const runs = indent.match(/ +|\t+/g) ?? [];
  return runs.map((run) => counted(run.length, run.startsWith(" ") ? "space" : "tab")).join(" and ") || "0 spaces";
}

function describeAt(text: string, at: number, way: 1 | -1): string {
  const part = way === 1 ? text.slice(at, at + SNIPPET) : text.slice(Math.max(0, at - SNIPPET), at);
  const end = way === 1 ? 0 : -1;
  const character = [...part].at(end) ?? "";
  if (BLANKS[character] || /\P{ASCII}|\r/u.test(character)) return BLANKS[character] ?? nameOf(character);
  return JSON.stringify(part.split("\n").at(end));
}

const lookalikeOf = (character: string) => LOOKALIKES.find(({ pattern }) => character.search(pattern) === 0);

function nameOf(character: string): string {
  const code = character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0");
  return `${lookalikeOf(character)?.name ?? `"${character}"`} (U+${code})`;
}

function lineNumberAt(text: string, at: number): number {
  let number = 1;
  for (let index = 0; index < at; index++) if (text.charCodeAt(index) === 10) number++;
  return number;
}

/** The lines that stand for those of old_text, as far as they are near the place, numbered as read_file does. */
function linesAround(file: string, wanted: string, { inFile, inWanted }: Alignment): string[] {
  const above = Math.min(LINES_AROUND, lineNumberAt(wanted, inWanted) - 1);
  const below =
    wanted
      .slice(inWanted)
      .trimEnd()
      .split("\n", LINES_AROUND + 1).length - 1;
  let start = lineStartAt(file, inFile);
  const middle = lineNumberAt(file, inFile);
  let number = middle;
  for (; number > Math.max(1, middle - above); number--) start = lineStartAt(file, start - 1);
  const lines: string[] = [];
  for (; number <= middle + below && start < file.length; number++) {
    const next = file.indexOf("\n", start);
    const end = next < 0 ? file.length : next;
    const isCut = number === middle && end - start > LONGEST_LINE;
    const from = isCut ? Math.max(start, inFile - LONGEST_LINE / 2) : start;
    const to = Math.min(end, from + LONGEST_LINE);
    lines.push(`${number}\t${from > start ? "[cut] " : ""}${file.slice(from, to)}${to < end ? " [cut]" : ""}`);
    start = end + 1;
  }
  return lines;
}
