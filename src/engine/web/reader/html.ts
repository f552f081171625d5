// Finds what is worth reading in a web page.
import { Defuddle } from "defuddle/node";
import { attribute, type DomNode, parse } from "./dom.ts";
import { markdownOf } from "./markdown.ts";
import type { ConversionResult } from "./types.ts";

const HIDDEN = "script:not([type^='math/']), style, template, svg, iframe, object, canvas, select, textarea";
const CHROME =
  "title, script, noscript, nav, footer, button, dialog, [role=navigation], [hidden], [aria-hidden=true], [style*='display:none'], [style*='display: none']";
// Defuddle takes many seconds on a page that is long, and so nearly all content, or deep with unclosed tags.
const MAX_ELEMENTS_TO_SIFT = 8000;
const MAX_DEPTH_TO_SIFT = 100;
const SHORT_ARTICLE = 2000;
const PASSAGE = "p, pre, div";
const BLOCK = `${PASSAGE}, ul, ol, table`;
const MIN_PASSAGE_LENGTH = 40;

export async function readHtml(html: string, url: string): Promise<ConversionResult> {
  const page = prepared(html, url);
  const title = page.querySelector("title")?.textContent.replace(/\s+/g, " ").trim();
  const refresh = page.querySelector("meta[http-equiv=refresh i]")?.getAttribute("content");
  const target = /url\s*=\s*['"]?([^'"\s]+)/i.exec(refresh ?? "")?.[1];
  const forward = target && URL.parse(target, url)?.href;
  const isHeavy = page.querySelectorAll("*").length > MAX_ELEMENTS_TO_SIFT || isDeeperThan(MAX_DEPTH_TO_SIFT, page);
  const whole = withoutChrome(page.body);
  const article = isHeavy ? whole : await articleIn(prepared(html, url), url);
  // On an index or a table of contents, the links that Defuddle takes for clutter are the content.
  const lostContent = lengthOf(article) < Math.min(SHORT_ARTICLE, lengthOf(whole) / 2);
  const markdown = lostContent || isHeavy ? markdownOf(whole) : markdownOf(article) + leftOut(article, whole);
  if (forward && markdown.length < SHORT_ARTICLE / 10)
    return { problem: `The page only leads on to ${forward}. Fetch that.` };
  if (!markdown)
    return { problem: "The page has no text. It may need JavaScript, which is not run. Try another source." };
  return { markdown: title && !markdown.startsWith("# ") ? `# ${title}\n\n${markdown}` : markdown };
}

const isDeeperThan = (depth: number, node: DomNode): boolean =>
  depth < 0 || node.children.some((child) => isDeeperThan(depth - 1, child));

const lettersOf = (node: DomNode): string => node.textContent.replace(/[^\p{L}\p{N}]+/gu, "");
const lengthOf = (node: DomNode): number => lettersOf(node).length;

/** Answers and comments are clutter to Defuddle, and often what the reader came for. */
function leftOut(article: DomNode, whole: DomNode): string {
  const kept = lettersOf(article);
  const passages = whole
    .querySelectorAll(PASSAGE)
    .filter((node) => !node.querySelector(BLOCK) && lengthOf(node) >= MIN_PASSAGE_LENGTH)
    .filter((node) => !kept.includes(lettersOf(node).slice(0, MIN_PASSAGE_LENGTH)))
    .map((node) => markdownOf(parse(node.outerHTML).body));
  return passages.length > 0 ? `\n\n## Elsewhere on the page\n\n${passages.join("\n\n")}` : "";
}

function prepared(html: string, url: string): DomNode & { body: DomNode } {
  const page = parse(html);
  for (const element of page.querySelectorAll(HIDDEN)) element.remove();
  const base = URL.parse(page.querySelector("base[href]")?.getAttribute("href") ?? "", url)?.href ?? url;
  for (const anchor of page.querySelectorAll("a")) {
    const href = attribute(anchor, "href");
    if (href && !href.startsWith("#")) anchor.setAttribute("href", URL.parse(href, base)?.href ?? "");
  }
  // Variants of one example would run together.
  for (const variant of page.querySelectorAll("pre > code + code")) variant.prepend("\n\n");
  return page;
}

function withoutChrome(body: DomNode): DomNode {
  for (const element of body.querySelectorAll(CHROME)) element.remove();
  return body.querySelector("main, [role=main]") ?? body;
}

async function articleIn(page: DomNode, url: string): Promise<DomNode> {
  // In documentation, Defuddle's heuristics remove notes such as "Added in v10" and whole short sections.
  const isProse = !page.querySelector("pre");
  const options = { useAsync: false, removePartialSelectors: isProse, removeContentPatterns: isProse };
  const { content } = await Defuddle(page, url, options);
  const { body } = parse(content);
  for (const script of body.querySelectorAll("script, style, title")) script.remove();
  return body;
}
