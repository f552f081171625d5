// Where a prompt is marked for the cache, on the wires that have breakpoints.
import type { Message } from "../../../protocol/index.ts";
import type { Prompt, WireRequest } from "../wire.ts";

/** The first message in two parts: what sibling requests share, and the rest. Undefined if either would be blank. */
export function splitShared({ messages: [first], sharedLength }: WireRequest): [string, string] | undefined {
  if (!sharedLength || first?.role !== "user" || first.attached) return undefined;
  const parts: [string, string] = [first.text.slice(0, sharedLength), first.text.slice(sharedLength)];
  return parts.every((part) => part.trim()) ? parts : undefined;
}

const lastReplyIn = (messages: readonly Message[]): number =>
  messages.findLastIndex(({ role }) => role === "assistant");

/** The messages to mark. A mark looks back only 20 blocks, so the previous request's end gets one too. */
export const cacheBreakpoints = ({ messages, isOneOff }: Prompt): number[] =>
  isOneOff ? [] : [lastReplyIn(messages) - 1, messages.length - 1];
