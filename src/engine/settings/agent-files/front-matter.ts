// Reads front matter as people write it. Much of it is not YAML, so it is cut into fields first, each read by itself.
import { parse } from "yaml";

export interface Field {
  /** As it was written, and in lower case without `-` and `_`. */
  written: string;
  key: string;
  /** What follows the colon, further lines included. */
  text: string;
}

const FIELD = /^(\s*)["']?([A-Za-z][\w-]*(?: tools| mode| only)?)["']?\s*:(.*)$/is;
/** A description's examples have lines that look like fields. */
const IN_EXAMPLES = /^(user|assistant|agent|context|commentary|examples?|note|https?)$/;
/** Many descriptions spell out their line breaks. One before a small letter is more likely in a path, as in C:\new. */
const LINE_BREAK = /\\+n(?![a-z])|\\+n(?=(user|assistant):)/g;
const RESTRICTS = /^(tool|((dis)?allowed|denied|exclude)?tools|permission(s|mode)?|readonly)$/;

/** `known` are the keys that begin a field wherever they stand. Throws if there is no front matter. */
export function splitFrontMatter(source: string, known: ReadonlySet<string>): { fields: Field[]; body: string } {
  const file = source.replace(/\r\r?\n?/g, "\n");
  const opening = /^\s*---+[ \t]*\n/.exec(file)?.[0];
  if (!opening) throw new Error("it has no front matter: start it with ---, a name and a description, and --- again");
  const rest = file.slice(opening.length);
  const closing = /^---+[ \t]*$/m.exec(rest);
  if (!closing) throw new Error("its front matter is not closed by a line of ---");

  const fields: Field[] = [];
  let margin: number | undefined;
  for (const line of rest.slice(0, closing.index).split("\n")) {
    const last = fields.at(-1);
    const [, indent = "", written, text = ""] = FIELD.exec(line) ?? [];
    const key = written?.toLowerCase().replace(/[-_ ]/g, "") ?? "";
    if (written) margin ??= indent.length;
    if (written && begins(key, indent.length > (margin ?? 0), last, known)) fields.push({ written, key, text });
    else if (/^\s*(#|$)/.test(line) && last?.key !== "description") continue;
    else if (last) last.text += `\n${line.slice(margin)}`;
    else throw new Error(`its front matter must be lines of "key: value", and begins with ${line.slice(0, 40)}`);
  }
  return { fields, body: rest.slice(closing.index + closing[0].length).trim() };
}

function begins(key: string, isIndented: boolean, last: Field | undefined, known: ReadonlySet<string>): boolean {
  // A restriction that is indented by mistake must not vanish into the field above it.
  if (isIndented) return RESTRICTS.test(key) && /^\s*[^\s|>{]/.test(last?.text.split("\n", 1)[0] ?? "");
  if (known.has(key) || /tool/.test(key) || last?.key !== "description") return true;
  return !IN_EXAMPLES.test(key) && !/\n\S/.test(last.text);
}

/** A field that holds words. */
export function wordsOf({ key, text }: Field): string {
  const value = text.trim().replace(/^[|>][+\-\d]*\s*\n/, "");
  const [, quote, quoted] = /^(["'])(.*)\1(?:\s+#.*)?$/s.exec(value) ?? [];
  if (quoted === undefined)
    return (key === "description" ? value : value.replace(/\s#.*/, "")).replace(LINE_BREAK, " ").trim();
  return quote === "'"
    ? quoted.replaceAll("''", "'")
    : quoted.replace(LINE_BREAK, " ").replace(/\\(.)/g, (_, mark) => (mark === "n" ? " " : mark));
}

export const withoutComments = (text: string): string => text.replace(/(^|\s)#.*/g, "");

/** A field that holds a map, or undefined if it holds something else. Throws if the map cannot be read. */
export function mapOf({ written, text }: Field): Record<string, unknown> | undefined {
  // A colon in a comment does not make a map.
  if (!/^(\{|[^[(,-][^\n(,]*:(\s|$))/.test(withoutComments(text).trimStart())) return undefined;
  const repaired = text.replace(/^\t+/gm, (tabs) => "  ".repeat(tabs.length)).replace(/^( +)(\*[^:\n]*):/gm, '$1"$2":');
  try {
    return { ...parse(`map:${repaired}`, { logLevel: "error", uniqueKeys: false }).map };
  } catch {
    throw new Error(`${written} is not a map that can be read, and to guess could drop a restriction`);
  }
}

/** A field that holds a list, in brackets, with dashes, or as words. Commas in parentheses do not count. */
export const listOf = ({ text }: Pick<Field, "text">): string[] =>
  withoutComments(text)
    .replace(/^[ \t]*(- |[|>][+-]?[ \t]*$)/gm, "")
    .match(/[^\s,[\]"'`()]+(?:\((?:[^()]|\([^()]*\))*\))?(?:\(.*)?/g) ?? [];
