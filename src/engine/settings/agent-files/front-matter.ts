// Reads front matter as people write it. Much of it is not YAML, so it is cut into fields first, each read by itself.
import { parse } from "yaml";

export interface Field {
  /** As it was written, and in lower case without `-` and `_`. */
  written: string;
  key: string;
  /** What follows the colon, further lines included. */
  text: string;
}

const FIELD = /^(\s*)["']?([A-Za-z][\w-]*(?: tools| mode)?)["']?\s*:(.*)$/i;
/** A description's examples have lines that look like fields. */
const IN_EXAMPLES = /^(user|assistant|agent|context|commentary|examples?|note|https?)$/;
const RESTRICTS = /^(((dis)?allowed)?tools|permission(s|mode)?|readonly)$/;

/** `known` are the keys that begin a field wherever they stand. Throws if there is no front matter. */
export function splitFrontMatter(file: string, known: ReadonlySet<string>): { fields: Field[]; body: string } {
  const opening = /^\s*---+[ \t]*\r?\n/.exec(file)?.[0];
  if (!opening) throw new Error("it has no front matter: start it with ---, a name and a description, and --- again");
  const rest = file.slice(opening.length);
  const closing = /^---+[ \t]*$/m.exec(rest);
  if (!closing) throw new Error("its front matter is not closed by a line of ---");

  const fields: Field[] = [];
  let margin: number | undefined;
  for (const line of rest.slice(0, closing.index).split(/\r?\n/)) {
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
    return (key === "description" ? value : value.replace(/\s#.*/, "")).replaceAll("\\n", " ").trim();
  return quote === "'" ? quoted.replaceAll("''", "'") : quoted.replace(/\\+n/g, " ").replace(/\\(.)/g, "$1");
}

/** A field that holds a map, or undefined if it holds something else. Throws if the map cannot be read. */
export function mapOf({ written, text }: Field): Record<string, unknown> | undefined {
  if (!/^\s*(#.*\s+)?(\{|[^\s[(,-][^\n(,]*:(\s|$))/.test(text)) return undefined;
  const repaired = text.replace(/^\t+/gm, (tabs) => "  ".repeat(tabs.length)).replace(/^( +)(\*[^:\n]*):/gm, '$1"$2":');
  try {
    return { ...parse(`map:${repaired}`, { logLevel: "error", uniqueKeys: false }).map };
  } catch {
    throw new Error(`${written} is not a map that can be read, and to guess could drop a restriction`);
  }
}

/** A field that holds a list, in brackets, with dashes, or as words. Commas in parentheses do not count. */
export const listOf = ({ text }: Pick<Field, "text">): string[] =>
  text
    .replace(/(^|\s)#.*/g, "")
    .replace(/^\s*(- |[|>][+-]?$)/gm, "")
    .match(/[^\s,[\]"'`()]+(?:\((?:[^()]|\([^()]*\))*\))?(?:\(.*)?/g) ?? [];
