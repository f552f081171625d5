// A model's words, drawn a block at a time so that a long reply moves into the scrollback as it streams.
import { Markdown, type MarkdownTheme } from "@earendil-works/pi-tui";
import { clean, hang } from "../tty/lines.ts";
import { accent, bold, dim, italic, plain, struck, underline } from "../tty/style.ts";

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

/** The parser takes quadratic time on some text, so a longer block is drawn as it is. */
const LONGEST_PARSED = 8000;
const DEEPEST_NESTING = /^[ >*+-]{60}/m;

export function drawMarkdown(text: string, width: number): string[] {
  return splitBlocks(text).flatMap((block, index) => [...(index > 0 ? [""] : []), ...drawBlock(block, width)]);
}

function drawBlock(block: string, width: number): string[] {
  const text = clean(block).trimEnd();
  if (text.length > LONGEST_PARSED || DEEPEST_NESTING.test(text)) return hang("", text, width);
  // LaTeX is off, or two prices in one sentence would be a formula.
  const markdown = new Markdown(text, 0, 0, THEME, undefined, { renderLatex: false });
  return markdown.render(width).map((line) => line.trimEnd());
}

/** Cuts where a line starts at the margin after an empty one, outside code. The blocks add up to the text. */
export function splitBlocks(text: string): string[] {
  const blocks = [""];
  let fence: string | undefined;
  let afterGap = false;
  for (const line of text.split(/(?<=\n)/)) {
    if (afterGap && !fence && /^\S/.test(line)) blocks.push("");
    blocks[blocks.length - 1] += line;
    afterGap = line.trim() === "";
    const mark = /^ {0,3}(`{3,}(?!.*`)|~{3,})/.exec(line)?.[1];
    if (!fence) fence = mark;
    else if (mark?.startsWith(fence) && line.trim() === mark) fence = undefined;
  }
  return blocks;
}
