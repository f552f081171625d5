// Lays out JSON that came on one line. It is never parsed, since that would round long numbers such as ids.
const TOKENS = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]\s*/g;
const MAX_DEPTH = 12;

export function indentJson(json: string): string {
  const text = json.trim();
  if (text.includes("\n")) return text;
  let depth = 0;
  const lineBreak = () => `\n${" ".repeat(Math.max(0, Math.min(depth, MAX_DEPTH)))}`;
  return text.replace(TOKENS, (token) => {
    const mark = token.trim();
    if (mark === "{" || mark === "[") depth++;
    if (mark === "}" || mark === "]") depth--;
    if (mark.length > 1) return token;
    if (mark === ":") return ": ";
    return mark === "}" || mark === "]" ? lineBreak() + mark : mark + lineBreak();
  });
}
