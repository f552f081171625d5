// Puts a value into a shell command as one word, whatever quotes stand around its placeholder.

import { misuse } from "../../protocol/index.ts";
import { fill, PLACEHOLDER, type Values } from "./template.ts";

type Opener = "'" | '"' | "(";

/** After these, quotes follow other rules, or the text is read a second time. */
const UNSAFE = /^(`|<<(?!<)|\$'|\$\(\(|\(\(|\$\{(?!\w+\})|\$\[|\[\[ )/;
const PLAIN_WORD = /^[\w./@+:-]+$/;

/** Throws where no quoting is sure to keep the value one word. */
export function fillCommand(template: string, values: Values, where = "the check"): string {
  const open: Opener[] = [];
  let command = "";
  let end = 0;
  for (const { 0: whole, 1: escaped, 2: name = "", index } of template.matchAll(PLACEHOLDER)) {
    if (escaped) continue;
    const text = fill(template.slice(end, index), String);
    const unsafe = follow(text, open);
    if (unsafe)
      throw misuse(
        `In ${where}, ${whole} cannot follow ${unsafe.trim()}, where it would not stay one word. Put that part in a script, and give it ${whole} as an argument.`,
      );
    const value = values(name.trim());
    if (value.includes("\0")) throw misuse(`${whole} holds a NUL, which no command can take`);
    const quote = open.at(-1) === "(" ? "" : (open.at(-1) ?? "");
    const isPlain = !quote && PLAIN_WORD.test(value) && !/\$\w*$/.test(text);
    command += text + (isPlain ? value : `${quote}'${value.replaceAll("'", "'\\''")}'${quote}`);
    end = index + whole.length;
  }
  return command + fill(template.slice(end), String);
}

/** Keeps track of the quotes and parentheses that are open. Returns what it cannot follow, if anything. */
function follow(text: string, open: Opener[]): string | undefined {
  for (let at = 0; at < text.length; at++) {
    const [character, inside] = [text.charAt(at), open.at(-1)];
    const isQuoted = inside === "'" || inside === '"';
    const unsafe = inside === "'" ? undefined : UNSAFE.exec(text.slice(at, at + 64))?.[0];
    if (unsafe && (!isQuoted || /^[`$](?!')/.test(unsafe))) return unsafe;
    if (character === inside && isQuoted) open.pop();
    else if (inside === "'") continue;
    else if (character === "\\") at++;
    else if (character === "(" && (!isQuoted || text[at - 1] === "$")) open.push("(");
    else if (isQuoted) continue;
    else if (character === ")") open.pop();
    else if (character === "'" || character === '"') open.push(character);
    else if (character === "#" && /\s/.test(text.charAt(at - 1))) return "a comment";
  }
  return open.at(-1) !== "'" && text.endsWith("$") ? "$" : undefined;
}
