// Open models think inside <think> tags, which many servers leave in the text.
import type { ReplyPart } from "../../../protocol/index.ts";
import type { Wire, WireRequest } from "../wire.ts";

const OPENINGS = ["<think>", "<thinking>"];
const OPENING = /^\s*<think(?:ing)?>/;
const CLOSING = /<\/think(?:ing)?>/;
const CLOSINGS = ["</think>", "</thinking>"];
/** Where the chat template wrote the opening tag, the reply has only this. */
const LONE_CLOSING = /(?:^|\n)<\/think>[ \t]*(?:\r?\n|$)|<\/think>\n\n/;

/** Turns a thought at the start of a reply into reasoning, as it streams and once it is whole. */
export const withThinkTags =
  (wire: Wire): Wire =>
  async (request) => {
    const stream = splitter(request.onDelta);
    const reply = await wire({ ...request, onDelta: stream.add });
    stream.end();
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

function splitter(onDelta: WireRequest["onDelta"]): { add: WireRequest["onDelta"]; end(): void } {
  let phase: "start" | "thought" | "gap" | "answer" = "start";
  /** What may be the first half of a tag. */
  let held = "";

  function release(length: number): void {
    if (length > 0) onDelta(phase === "thought" ? "reasoning" : "text", held.slice(0, length));
    held = held.slice(length);
  }

  const add: WireRequest["onDelta"] = (kind, text) => {
    if (kind !== "text" || phase === "answer") return onDelta(kind, text);
    held += text;
    if (phase === "start") {
      held = held.trimStart();
      if (OPENINGS.some((tag) => tag !== held && tag.startsWith(held))) return;
      phase = OPENING.test(held) ? "thought" : "gap";
      held = held.replace(OPENING, "");
    }
    if (phase === "thought") {
      const closing = CLOSING.exec(held);
      const tail = held.slice(Math.max(0, held.lastIndexOf("<")));
      release(closing?.index ?? held.length - (CLOSINGS.some((tag) => tag.startsWith(tail)) ? tail.length : 0));
      if (!closing) return;
      held = held.slice(closing[0].length);
    }
    held = held.trimStart();
    phase = held ? "answer" : "gap";
    release(held.length);
  };

  return { add, end: () => release(held.length) };
}
