// Open models think inside <think> tags, which many servers leave in the text.
import type { ReplyPart } from "../../../protocol/index.ts";
import type { Wire, WireRequest } from "../wire.ts";

const OPENINGS = ["<think>", "<thinking>"];
const OPENING = /^\s*<think(?:ing)?>/;
const CLOSING = /<\/think(?:ing)?>/;
const LONGEST_CLOSING = "</thinking>".length;
/** Where the chat template wrote the opening tag, the reply has only this. */
const LONE_CLOSING = /(?:^|\n)<\/think>[ \t]*(?:\r?\n|$)|<\/think>\n\n/;

/** Turns a thought at the start of a reply into reasoning, as it streams and once it is whole. */
export const separatingThoughts =
  (wire: Wire): Wire =>
  async (request) => {
    const stream = splitter(request.onDelta);
    const reply = await wire({ ...request, onDelta: stream });
    const first = reply.parts.find(({ type }) => type === "text");
    return { ...reply, parts: reply.parts.flatMap((part) => (part === first ? separated(part) : part)) };
  };

function separated(part: ReplyPart): ReplyPart[] {
  if (part.type !== "text") return [part];
  const opening = OPENING.exec(part.text);
  const rest = part.text.slice(opening?.[0].length);
  const closing = (opening ? CLOSING : LONE_CLOSING).exec(rest);
  const thought = rest.slice(0, closing?.index);
  // An answer may well quote the tags.
  if (!opening && (!closing || thought.includes("<think>") || thought.split("```").length % 2 === 0)) return [part];
  const text = closing ? rest.slice(closing.index + closing[0].length) : "";
  return [
    { type: "reasoning", text: thought.trim() },
    { ...part, text },
  ];
}

function splitter(onDelta: WireRequest["onDelta"]): WireRequest["onDelta"] {
  let place: "start" | "thought" | "answer" = "start";
  /** What may be the first half of a tag. */
  let held = "";
  return (kind, text) => {
    if (kind !== "text" || place === "answer") return onDelta(kind, text);
    held += text;
    if (place === "start") {
      if (OPENINGS.some((tag) => tag.startsWith(held.trimStart()))) return;
      place = OPENING.test(held) ? "thought" : "answer";
      if (place === "answer") return onDelta("text", held);
      held = held.replace(OPENING, "");
    }
    const closing = CLOSING.exec(held);
    const end = closing?.index ?? Math.max(0, held.length - LONGEST_CLOSING);
    if (end > 0) onDelta("reasoning", held.slice(0, end));
    held = held.slice(end + (closing?.[0].length ?? 0));
    if (!closing) return;
    place = "answer";
    if (held.trim()) onDelta("text", held.trimStart());
  };
}
