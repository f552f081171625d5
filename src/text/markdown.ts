/** The fence is longer than any in the code, so the code cannot close it. */
export function codeBlock(code: string, language = ""): string {
  const longest = (code.match(/`{3,}/g) ?? []).reduce((most, { length }) => Math.max(most, length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${code}\n${fence}`;
}
