import { type CodeToken, highlight } from "../../../text/index.ts";
import { accent, attention, bad, dim, good, type Style } from "../tty/style.ts";

const STYLES: Record<CodeToken["kind"], Style> = {
  plain: String,
  comment: dim,
  string: good,
  keyword: attention,
  number: accent,
  added: good,
  removed: bad,
};

export function highlighter(language: string): (line: string) => string {
  const piecesOf = highlight(language);
  return (line) =>
    piecesOf(line)
      .map(({ kind, text }) => STYLES[kind](text))
      .join("");
}
