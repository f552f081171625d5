import { randomUUID } from "node:crypto";
import { callsIn, type ReplyPart, textIn } from "../../protocol/index.ts";

const PORTABLE_ID = /^[a-zA-Z0-9_-]{1,40}$/;

const isSigned = ({ type, providerData }: ReplyPart): boolean => type === "reasoning" && providerData !== undefined;

/** Makes a reply one that every provider will take back as history. Empty if it has neither an answer nor a call. */
export function tidyReply(parts: readonly ReplyPart[], usedIds: ReadonlySet<string>, textOnly: boolean): ReplyPart[] {
  const ids = new Set<string>();
  // Signed reasoning has to keep its place, so blank text before it stays.
  const lastSigned = parts.findLastIndex(isSigned);
  const tidied = parts.flatMap((part, index): ReplyPart[] => {
    if (part.type !== "call") return part.text.trim() || index <= lastSigned ? [part] : [];
    if (textOnly) return [];
    const usable = PORTABLE_ID.test(part.id) && !usedIds.has(part.id) && !ids.has(part.id);
    const id = usable ? part.id : `call_${randomUUID().replaceAll("-", "")}`;
    ids.add(id);
    return [{ ...part, id, tool: part.tool.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed" }];
  });
  return textIn(tidied) || callsIn(tidied).length > 0 ? tidied : [];
}
