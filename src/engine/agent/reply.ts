import { randomUUID } from "node:crypto";
import type { ReplyPart } from "../../protocol/index.ts";

const PORTABLE_ID = /^[a-zA-Z0-9_-]{1,40}$/;

/** Makes a reply one that every provider will take back as history. Empty if it said and called nothing. */
export function tidyReply(parts: readonly ReplyPart[], usedIds: ReadonlySet<string>, textOnly: boolean): ReplyPart[] {
  const ids = new Set<string>();
  const tidied = parts.flatMap((part): ReplyPart[] => {
    if (part.type !== "call") return part.text.trim() || (part.type === "reasoning" && part.providerData) ? [part] : [];
    if (textOnly) return [];
    const usable = PORTABLE_ID.test(part.id) && !usedIds.has(part.id) && !ids.has(part.id);
    const id = usable ? part.id : `call_${randomUUID().replaceAll("-", "")}`;
    ids.add(id);
    return [{ ...part, id, tool: part.tool.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed" }];
  });
  return tidied.some(({ type }) => type !== "reasoning") ? tidied : [];
}
