// An editor reads every text as Markdown. These keep what is not Markdown as it is.

/** The fence is longer than any in the text, so the text cannot close it. */
export function fenced(text: string, language = ""): string {
  const longest = (text.match(/`{3,}/g) ?? []).reduce((most, { length }) => Math.max(most, length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${text.replace(/\n$/, "")}\n${fence}`;
}

export const escaped = (line: string): string => line.replace(/[\\`*<[]|(?<!\w)_/g, "\\$&");

/** Several lines are often a table, which needs its spaces. */
export const verbatim = (text: string): string => (text.includes("\n") ? fenced(text) : escaped(text));
