// Text from users, models and files stays text: it is cleaned, cut and quoted here.

const CONTROLS =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: finding them is the point
  /\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Removes escape sequences, control codes and overrides of direction, so that the text cannot act on a terminal. */
export const plainText = (text: string): string => text.replace(CONTROLS, "");

/** For what the user approves: nothing is dropped, and what cannot be shown is spelled out. */
export const spelledOut = (text: string): string =>
  text.replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu, (code) => `\\u{${code.charCodeAt(0).toString(16)}}`);

/** Of a line that a progress bar wrote over and over, what a terminal would be left showing. */
export const lastStates = (output: string): string =>
  output
    .split("\n")
    .map((line) => line.split("\r").findLast(Boolean) ?? "")
    .join("\n");

export function oneLine(text: string, maxLength = 200): string {
  const line = plainText(text.slice(0, maxLength * 20).replace(/\s+/g, " ")).trim();
  return line.length > maxLength ? `${headOf(line, maxLength - 1)}…` : line;
}

/** The start of the text, without half a surrogate pair at the cut. */
export const headOf = (text: string, length: number): string =>
  text.slice(0, Math.max(0, length)).replace(/[\ud800-\udbff]$/, "");

export const tailOf = (text: string, length: number): string =>
  text.slice(Math.max(0, text.length - length)).replace(/^[\udc00-\udfff]/, "");

/** Marks an agent's words as data, line by line, so that they cannot pose as the user, the runtime or another result. */
export const quote = (text: string): string =>
  `> ${plainText(text.replace(/\r\n?|[\v\f\x85\u2028\u2029]/g, "\n"))}`
    .replaceAll("\n", "\n> ")
    .replace(/agent id(?=:)/gi, "agent-id")
    .replace(/<\|(?=[\w-]+\|>)/g, "<\\|");

/** Foreign text within one of the runtime's own lines, such as a file name or a command. */
export const quoteInline = (text: string, maxLength?: number): string =>
  quote(oneLine(text, maxLength)).slice("> ".length);

/** For a glimpse of Markdown in one line. */
export const withoutMarkup = (text: string): string => text.replace(/\*\*|`|^#+ /gm, "");
