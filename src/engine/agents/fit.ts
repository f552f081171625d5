// Refuses a message before it is stored, if no request could carry it.

import { MAX_MESSAGE_BYTES, misuse } from "../../protocol/index.ts";
import { formatCount, weightOf } from "../../text/index.ts";
import { type AgentConfig, roomOf, tokensIn } from "../loop/index.ts";

export function checkFits(text: string, config: AgentConfig): void {
  if (!text.trim()) throw misuse("The message is empty.");
  if (Buffer.byteLength(text) > MAX_MESSAGE_BYTES)
    throw misuse("The message is longer than 2 MB. Put it in a file, and name that.");
  if (weightOf(text) <= roomOf(config)) return;
  const { name, contextWindow } = config.model;
  const needs = `With the system prompt and tools it comes to about ${formatCount(tokensIn(weightOf(text) + config.weight))} tokens`;
  throw misuse(
    `The message does not fit. ${needs}, and the context window of ${name} holds ${formatCount(contextWindow)}. Put long text in a file and name that, or set the provider's contextWindow if it is larger.`,
  );
}
