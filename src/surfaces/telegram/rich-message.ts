// Reads a rich message as text. Its structure becomes Markdown, and mere emphasis is dropped, as in any other message.
import type { Message, RichBlock, RichBlockCaption, RichBlockListItem, RichText } from "grammy/types";
import { codeBlock } from "../../text/index.ts";

/** What the user wrote, unless it is a file's caption. */
export const textOf = ({ text, rich_message }: Message): string | undefined =>
  text ?? (rich_message && blocksText(rich_message.blocks));

/** With those that lie within them. */
export const allBlocks = (blocks: readonly RichBlock[]): RichBlock[] =>
  blocks.flatMap((block) => [block, ...allBlocks(childrenOf(block))]);

function childrenOf(block: RichBlock): RichBlock[] {
  if (block.type === "list") return block.items.flatMap(({ blocks }) => blocks);
  return "blocks" in block ? block.blocks : [];
}

const joined = (parts: readonly string[], gap = "\n\n"): string => parts.filter(Boolean).join(gap);

const blocksText = (blocks: readonly RichBlock[], gap?: string): string => joined(blocks.map(blockText), gap);

function blockText(block: RichBlock): string {
  switch (block.type) {
    case "heading":
      return `${"#".repeat(block.size)} ${inline(block.text)}`;
    case "pre":
      return codeBlock(inline(block.text), block.language);
    case "divider":
      return "---";
    case "mathematical_expression":
      return `$$${block.expression}$$`;
    case "list":
      return block.items.map(itemText).join("\n");
    case "blockquote":
      return quoted(blocksText(block.blocks), block.credit);
    case "expandable_blockquote":
    case "pullquote":
      return quoted(inline(block.text), block.credit);
    case "table": {
      const rows = block.cells.map((row) =>
        row.flatMap(({ text, colspan = 1 }) => [inline(text), ...Array<string>(colspan - 1).fill("")]),
      );
      if (block.cells[0]?.some(({ is_header }) => is_header)) rows.splice(1, 0, rows[0]?.map(() => "---") ?? []);
      return joined([inline(block.caption), rows.map(rowText).join("\n")]);
    }
    case "details":
      return joined([inline(block.summary), blocksText(block.blocks)]);
    case "map":
      return joined([`[Map: ${block.location.latitude}, ${block.location.longitude}]`, captionText(block.caption)]);
    case "buttons":
      return block.buttons.map(({ text }) => inline(text)).join(" ");
    default:
      // By their fields, so that a type that Telegram adds keeps its words.
      return joined([
        "text" in block ? inline(block.text) : "",
        blocksText(childrenOf(block)),
        "caption" in block ? captionText(block.caption) : "",
      ]);
  }
}

function itemText({ label, blocks, has_checkbox, is_checked }: RichBlockListItem): string {
  const marker = /\w/.test(label) ? label.replace(/\w$/, "$&.") : "-";
  const box = has_checkbox ? `[${is_checked ? "x" : " "}] ` : "";
  return `${marker} ${box}${blocksText(blocks, "\n").replaceAll("\n", `\n${" ".repeat(marker.length + 1)}`)}`;
}

const quoted = (text: string, credit?: RichText): string => joined([text, inline(credit)], "\n").replace(/^/gm, "> ");

const rowText = (cells: readonly string[]): string =>
  `| ${cells.map((cell) => cell.replaceAll("|", "\\|").replaceAll("\n", " ")).join(" | ")} |`;

const captionText = (caption?: RichBlockCaption): string =>
  joined([inline(caption?.text), inline(caption?.credit)], "\n");

function inline(text: RichText = ""): string {
  if (typeof text === "string") return text;
  if (Array.isArray(text)) return text.map(inline).join("");
  switch (text.type) {
    case "url": {
      const label = inline(text.text);
      // Telegram links a bare name such as setup.py by itself.
      const isAddress = [label, `http://${label}`, `https://${label}`].some((url) =>
        [url, `${url}/`].includes(text.url),
      );
      return isAddress ? label : `[${label}](${text.url})`;
    }
    case "strikethrough":
      return `~~${inline(text.text)}~~`;
    case "superscript":
      return `^(${inline(text.text)})`;
    case "subscript":
      return `_(${inline(text.text)})`;
    case "mathematical_expression":
      return `$${text.expression}$`;
    case "custom_emoji":
      return text.alternative_text;
    case "button":
      return inline(text.button.text);
    default:
      return "text" in text ? inline(text.text) : "";
  }
}
