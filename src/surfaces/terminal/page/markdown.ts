// Draws a model's words.

import { Markdown, type MarkdownTheme } from "@earendil-works/pi-tui";
import { type CodeToken, highlight } from "../../../text/index.ts";
import { clean, wrapHanging } from "../tty/lines.ts";
import { accent, attention, bad, bold, dim, good, italic, plain, type Style, struck, underline } from "../tty/style.ts";
import { type Fence, splitBlocks } from "./blocks.ts";

const THEME: MarkdownTheme = {
  heading: bold,
  link: accent,
  linkUrl: dim,
  code: accent,
  codeBlock: plain,
  codeBlockBorder: dim,
  quote: plain,
  quoteBorder: dim,
  hr: dim,
  listBullet: dim,
  bold,
  italic,
  strikethrough: struck,
  underline,
  codeBlockIndent: "",
};
const STYLES: Record<CodeToken["kind"], Style> = {
  plain,
  comment: dim,
  string: good,
  keyword: attention,
  number: accent,
  added: good,
  removed: bad,
};

/** The parser takes quadratic time on some text, so a longer block is drawn as it is. A table is parsed by the cell. */
const MAX_PARSED_LENGTH = { prose: 8000, table: 60_000 };
const DEEPLY_NESTED = /^[ >*+-]{60}/m;

/** `open` is the fence that the text starts inside. */
export function drawMarkdown(text: string, width: number, open?: Fence): string[] {
  return splitBlocks(text, open).flatMap(({ text: prose, code }, index) => [
    ...(index > 0 ? [""] : []),
    ...(code ? drawCode(code.lines, code.fence, width) : drawProse(prose, width)),
  ]);
}

function drawCode(lines: readonly string[], { language }: Fence, width: number): string[] {
  const colour = highlighter(language);
  return lines.flatMap((line) => {
    const code = clean(line).trimEnd();
    const indent = /^ */.exec(code.slice(0, width / 2))?.[0] ?? "";
    return code ? wrapHanging(`  ${indent}`, colour(code.slice(indent.length)), width) : "";
  });
}

function drawProse(block: string, width: number): string[] {
  const text = clean(block).trimEnd();
  const isTable = text.split("\n").every((line) => line.startsWith("|") && line.length < 2000);
  if (text.length > MAX_PARSED_LENGTH[isTable ? "table" : "prose"] || DEEPLY_NESTED.test(text))
    return wrapHanging("", text, width);
  // LaTeX is off, or two prices in one sentence would be a formula.
  const markdown = new Markdown(text, 0, 0, THEME, undefined, { renderLatex: false });
  return markdown.render(width).map((line) => line.trimEnd());
}

function highlighter(language: string): (line: string) => string {
  const piecesOf = highlight(language);
  return (line) =>
    piecesOf(line)
      .map(({ kind, text }) => STYLES[kind](text))
      .join("");
}
