// Spans as messages in Telegram's HTML, each within the limit and with every tag closed.
import { decodeXML } from "entities";
import { headOf, plainText } from "../../../text/index.ts";
import type { Span } from "./spans.ts";

const MAX_CHARACTERS = 4096;
/** Telegram ignores a message's markup after its hundredth entity. */
const MAX_SPANS = 200;
const ESCAPES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };

export function partsOf(spans: readonly Span[]): string[] {
  const parts: Span[][] = [];
  let part: Span[] = [];
  let room = MAX_CHARACTERS;
  const turnPage = () => {
    parts.push(part);
    [part, room] = [[], MAX_CHARACTERS];
  };
  for (const { text, tags } of spans) {
    // The round trip replaces half a surrogate pair, which Telegram refuses.
    let rest = Buffer.from(plainText(text))
      .toString()
      .replace(/[&<>]/g, (mark) => ESCAPES[mark] ?? mark);
    while (rest.length > room) {
      const piece = room < MAX_CHARACTERS / 4 ? "" : startOf(rest, room);
      part.push({ text: piece, tags });
      rest = rest.slice(piece.length);
      turnPage();
    }
    room -= rest.length;
    if (part.push({ text: rest, tags }) >= MAX_SPANS && rest.includes("\n")) turnPage();
  }
  return [...parts, part].filter((each) => each.some(({ text }) => text.trim())).map(htmlOf);
}

/** Up to a paragraph, a line or a word, if one ends in the second half. */
function startOf(escaped: string, room: number): string {
  const most = headOf(escaped, room).replace(/&\w*$/, "");
  const end = ["\n\n", "\n", " "].map((gap) => most.lastIndexOf(gap) + gap.length).find((at) => at > room / 2);
  return most.slice(0, end);
}

function htmlOf(spans: readonly Span[]): string {
  let html = "";
  let open: Span["tags"] = [];
  for (const { text, tags } of [...spans.filter(({ text }) => text), { text: "", tags: [] }]) {
    let shared = 0;
    while (shared < open.length && open[shared] === tags[shared]) shared++;
    const closing = open.slice(shared).map((tag) => `</${tag.split(" ")[0]}>`);
    const opening = tags.slice(shared).map((tag) => `<${tag}>`);
    html += closing.reverse().join("") + opening.join("") + text;
    open = tags;
  }
  return html.trim();
}

export const withoutTags = (html: string): string => decodeXML(html.replace(/<[^>]*>/g, ""));
