// Markdown as a flat list of texts, each with the tags that Telegram is to put around it.
import { decodeHTMLStrict, escapeUTF8 } from "entities";
import type { MarkedToken, Token, Tokens } from "marked";
import { blocksOf } from "../../../markdown/index.ts";
import { formatTable } from "../../../text/index.ts";

export interface Span {
  text: string;
  /** Outermost first, each as it stands between the angle brackets. */
  tags: readonly string[];
}

type Tags = Span["tags"];

const LONGEST_LINK = 1000;

export const plain = (text: string): Span => ({ text, tags: [] });
export const bold = (text: string): Span => ({ text, tags: ["b"] });
export const preformatted = (text: string): Span => ({ text, tags: ["pre"] });

export function spansOf(markdown: string): Span[] {
  const spans = blocks(blocksOf(markdown), [], "");
  // The parser drops the odd line, such as one that follows an empty quote within a quote.
  const shown = spans.map(({ text, tags }) => `${text} ${tags}`).join(" ");
  const kept = new Set(wordsIn(shown));
  return wordsIn(markdown.replace(/&#?\w+;/g, " ")).every((word) => kept.has(word) || shown.includes(word))
    ? spans
    : [plain(markdown)];
}

/** Less the `x` of a ticked box. */
const wordsIn = (text: string): string[] => text.match(/\p{L}{1,200}/gu)?.filter((word) => !/^x$/i.test(word)) ?? [];

/** Telegram has no quote within a quote, and no link within a link. */
const within = (tags: Tags, tag: string): Tags =>
  tags.some((open) => open.split(" ")[0] === tag.split(" ")[0]) ? tags : [...tags, tag];

/** Code can be in nothing but a quote. */
const asCode = (text: string, tags: Tags, ...own: string[]): Span => ({
  text,
  tags: [...tags.filter((tag) => tag === "blockquote"), ...own],
});

function blocks(tokens: readonly Token[], tags: Tags, indent: string, gap = "\n\n"): Span[] {
  return tokens
    .filter(({ type }) => type !== "space" && type !== "checkbox")
    .flatMap((token, index) => [...(index > 0 ? [{ text: gap + indent, tags }] : []), ...render(token, tags, indent)]);
}

function render(given: Token, tags: Tags, indent: string): Span[] {
  const token = given as MarkedToken;
  const inner = (tokens: readonly Token[], tag?: string) =>
    tokens.flatMap((each) => render(each, tag ? within(tags, tag) : tags, indent));
  switch (token.type) {
    case "paragraph":
      return inner(token.tokens);
    case "heading":
    case "strong":
      return inner(token.tokens, "b");
    case "em":
      return inner(token.tokens, "i");
    case "del":
      return inner(token.tokens, "s");
    case "blockquote":
      return blocks(token.tokens, within(tags, "blockquote"), indent);
    case "list":
      return token.items.flatMap(({ tokens, task, checked }, index) => {
        const mark = task ? (checked ? "☑" : "☐") : token.ordered ? `${Number(token.start) + index}.` : "•";
        const start = { text: `${index > 0 ? `\n${indent}` : ""}${mark} `, tags };
        return [start, ...blocks(tokens, tags, `${indent}   `, "\n")];
      });
    case "link":
    case "image": {
      const isSafe =
        /^(https?|mailto):\S+$/i.test(token.href) && URL.canParse(token.href) && token.href.length < LONGEST_LINK;
      const tag = isSafe ? `a href="${escapeUTF8(token.href).replaceAll("&apos;", "'")}"` : undefined;
      const label = inner(token.tokens, tag);
      const isLinked = tag && label.some((span) => span.tags.includes(tag) && span.text.trim());
      const rest = [!isLinked && token.href !== token.text && token.href, token.title].filter(Boolean).join(" ");
      return rest ? [...label, { text: ` (${rest})`, tags }] : label;
    }
    case "code": {
      const language = /^[\w+#-]{1,30}$/.test(token.lang ?? "");
      const text = language || !token.lang ? token.text : `${token.lang}\n${token.text}`;
      return [asCode(text, tags, "pre", ...(language ? [`code class="language-${token.lang}"`] : []))];
    }
    case "codespan":
      return [asCode(token.text, tags, "code")];
    case "table":
      return [asCode(tableOf(token), tags, "pre")];
    case "text":
      return token.tokens ? inner(token.tokens) : [{ text: decodeHTMLStrict(token.raw), tags }];
    case "escape":
      return [{ text: token.text, tags }];
    case "br":
      return [{ text: "\n", tags }];
    case "hr":
      return [{ text: "———", tags }];
    case "checkbox":
      return [];
    default:
      return [{ text: token.raw.trimEnd(), tags }];
  }
}

function tableOf({ header, rows, raw }: Tokens.Table): string {
  const cellsIn = (line: string) => line.replace(/^\s*\||\|\s*$/g, "").split(/(?<!\\)\|/).length;
  // The parser drops cells that have no heading.
  if (raw.split("\n").some((line) => cellsIn(line) > header.length)) return raw.trimEnd();
  // As if it were in a link already, so that a link's address is written out.
  const textOf = ({ tokens }: Tokens.TableCell) =>
    tokens.flatMap((token) => render(token, ["a"], "").map(({ text }) => text)).join("");
  return formatTable([header, ...rows].map((row) => row.map(textOf)));
}
