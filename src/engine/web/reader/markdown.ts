// Writes a DOM as Markdown for a model, in linear time. Nothing is escaped, so names such as MAX_SIZE stay as they are.
import { codeBlock } from "../../../text/index.ts";
import { attribute, type DomNode, ELEMENT, TEXT } from "./dom.ts";

const BLOCKS =
  /^(p|div|section|article|main|header|footer|aside|nav|figure|figcaption|details|summary|dl|form|fieldset|address|center|caption|tr|td|th)$/;
const WRAPPERS: Record<string, string> = { strong: "**", b: "**", em: "*", i: "*", del: "~~", s: "~~" };
const MAX_SPAN = 20;

export const markdownOf = (root: DomNode): string => inside(root).trim();

/** Joins the children, with at most one blank line between two of them and no space at the start of a line. */
function inside(parent: DomNode): string {
  const parts: string[] = [];
  let gap = "";
  for (const child of parent.childNodes) {
    const text = written(child);
    const core = text.trim();
    gap = wider(gap, text.slice(0, text.length - text.trimStart().length));
    if (!core) continue;
    parts.push(gap, core);
    gap = text.slice(text.trimEnd().length);
  }
  return parts.join("") + gap;
}

function wider(first: string, second: string): string {
  const both = first + second;
  return both && ("\n".repeat(Math.min(2, both.split("\n").length - 1)) || " ");
}

const block = (text: string): string => `\n\n${text.trim()}\n\n`;
const line = (node: DomNode): string => markdownOf(node).replace(/\s+/g, " ");
const hanging = (marker: string, text: string): string =>
  marker + text.replace(/\n(?=.)/g, `\n${" ".repeat(marker.length)}`);

/** Marks go inside the spaces at the edges, and never around several lines. */
function marked(text: string, mark: (core: string) => string): string {
  const core = text.trim();
  return core && !core.includes("\n") ? text.replace(core, () => mark(core)) : text;
}

function written(node: DomNode): string {
  if (node.nodeType === TEXT) return node.textContent.replace(/\s+/g, " ");
  if (node.nodeType !== ELEMENT) return "";
  const tag = node.localName.toLowerCase();
  switch (tag) {
    case "br":
      return "\n";
    case "hr":
      return block("---");
    case "pre":
      return block(fenced(node));
    case "code":
    case "kbd":
    case "tt":
      return node.querySelector("pre") ? inside(node) : marked(node.textContent.replace(/\s+/g, " "), ticked);
    case "a":
      return link(node);
    case "img":
      return attribute(node, "alt")?.trim() ? `[image: ${attribute(node, "alt")?.trim()}]` : "";
    case "math":
      return `$${node.getAttribute("data-latex") ?? node.getAttribute("alttext") ?? node.textContent}$`;
    case "sup":
      return marked(inside(node), (core) => `^${core}`);
    case "ul":
    case "ol":
      return block(list(node));
    case "li":
      return `\n${hanging("- ", markdownOf(node))}\n`;
    case "dt":
      return `\n\n${markdownOf(node)}\n`;
    case "dd":
      return `${hanging(": ", markdownOf(node))}\n\n`;
    case "blockquote":
      return block(markdownOf(node).replace(/^/gm, "> "));
    case "table":
      return block(table(node));
  }
  if (/^h[1-6]$/.test(tag)) return block(marked(line(node), (core) => `${"#".repeat(Number(tag[1]))} ${core}`));
  if (Object.hasOwn(WRAPPERS, tag)) return marked(inside(node), (core) => WRAPPERS[tag] + core + WRAPPERS[tag]);
  return BLOCKS.test(tag) ? block(inside(node)) : inside(node);
}

const ticked = (code: string): string => (code.includes("`") ? `\`\` ${code} \`\`` : `\`${code}\``);

function fenced(pre: DomNode): string {
  for (const lineBreak of pre.querySelectorAll("br")) lineBreak.prepend("\n");
  const code = pre.textContent.replace(/^\n+/, "").trimEnd();
  const classes = `${pre.querySelector("code")?.getAttribute("class")} ${pre.getAttribute("class")}`;
  return code && codeBlock(code, /\blang(?:uage)?-([\w+#-]+)/.exec(classes)?.[1]);
}

function link(anchor: DomNode): string {
  const [href, text] = [anchor.getAttribute("href") ?? "", inside(anchor)];
  if (!/^(https?|mailto):/.test(href)) return /^\s*[#¶§]\s*$/.test(text) ? "" : text;
  if (text.trim().includes("\n")) return block(`${text.trim()}\n${href}`);
  return marked(text, (core) => (core === href ? href : `[${core}](${href})`));
}

function list(element: DomNode): string {
  const isNumbered = element.localName === "ol";
  let number = Number(attribute(element, "start") ?? 1) || 0;
  const items = element.childNodes.map((child) => {
    if (child.localName !== "li") return marked(written(child).trim(), (core) => `  ${core}`);
    const text = markdownOf(child).replace(/^(.*)\n\n(?=- |1\. )/, "$1\n");
    return text && hanging(isNumbered ? `${number++}. ` : "- ", text);
  });
  return items.filter(Boolean).join("\n");
}

function table(element: DomNode): string {
  const rows = element.querySelectorAll("tr");
  // Such a table lays out the page, or holds what cannot go on one line.
  if (rows.length < 2 || element.querySelector("table, pre, h1, h2, h3")) return inside(element);
  const grid = gridOf(rows);
  const width = grid.reduce((most, cells) => Math.max(most, cells.length), 0);
  if (width < 2) return inside(element);
  const [head = [], ...body] = grid;
  const lines = [Array.from({ length: width }, (_, column) => head[column]), Array(width).fill("---"), ...body];
  const caption = element.querySelector("caption");
  return `${caption ? line(caption) : ""}\n\n${lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n")}`;
}

/** A cell that spans rows is repeated in each, so that every row can be read by itself. */
function gridOf(rows: readonly DomNode[]): string[][] {
  const grid = rows.map((): string[] => []);
  const span = (cell: DomNode, name: string) => Math.min(Math.max(Number(attribute(cell, name)) || 1, 1), MAX_SPAN);
  for (const [index, row] of rows.entries()) {
    let column = 0;
    for (const cell of row.children) {
      while (grid[index]?.[column] !== undefined) column++;
      const text = line(cell).replaceAll("|", "\\|");
      for (const cells of grid.slice(index, index + span(cell, "rowspan")))
        for (let offset = 0; offset < span(cell, "colspan"); offset++) cells[column + offset] = offset ? "" : text;
    }
  }
  return grid;
}
