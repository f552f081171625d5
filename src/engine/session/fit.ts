// Refuses a message before it is stored, if no request could carry it.
import { formatCount, MAX_MESSAGE_BYTES, misuse, weightOf } from "../../protocol/index.ts";
import { type Kit, roomOf, tokensIn } from "../agent/index.ts";

export function checkFits(text: string, kit: Kit): void {
  if (!text.trim()) throw misuse("The message is empty.");
  if (Buffer.byteLength(text) > MAX_MESSAGE_BYTES)
    throw misuse("The message is longer than 2 MB. Put it in a file, and name that.");
  if (weightOf(text) <= roomOf(kit)) return;
  const { name, contextWindow } = kit.model;
  const needs = `With the system prompt and tools it comes to about ${formatCount(tokensIn(weightOf(text) + kit.weight))} tokens`;
  throw misuse(
    `The message does not fit. ${needs}, and the context window of ${name} holds ${formatCount(contextWindow)}. Put long text in a file and name that, or set the provider's contextWindow if it is larger.`,
  );
}
