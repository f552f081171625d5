// What Claude needs, in whichever format it is reached.
import type { ReplyPart } from "../../../protocol/index.ts";
import { commentsInThinking } from "../families.ts";

/** Blank text is refused, and leaving it out would move the signed thinking after it, which is refused too. */
export const BLANK_TEXT = "…";

export const markCommentary = (id: string, parts: ReplyPart[]): ReplyPart[] =>
  parts.map((part, index) =>
    part.type === "reasoning" && parts[index + 1]?.type === "call" && commentsInThinking(id)
      ? { ...part, isCommentary: true }
      : part,
  );
