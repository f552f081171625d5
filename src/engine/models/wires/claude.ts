// What Claude needs, in whichever format it is reached.
import type { Message, ReplyPart } from "../../../protocol/index.ts";
import { commentsInThinking } from "../families.ts";

/** Blank text is refused, and leaving it out would move the signed thinking after it, which is refused too. */
export const BLANK_TEXT = "…";

/** The messages to mark for the cache. A mark looks back only 20 blocks, so the previous request's end gets one too. */
export const cacheBreakpoints = (messages: readonly Message[]): number[] => [
  messages.findLastIndex(({ role }) => role === "assistant") - 1,
  messages.length - 1,
];

export const markCommentary = (id: string, parts: ReplyPart[]): ReplyPart[] =>
  parts.map((part, index) =>
    part.type === "reasoning" && parts[index + 1]?.type === "call" && commentsInThinking(id)
      ? { ...part, isCommentary: true }
      : part,
  );
