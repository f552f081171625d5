// What a model's id says about it. Where this is wrong, the provider's refusal corrects it (`repairs.ts`).
import type { Effort, JsonSchema, Message } from "../../protocol/index.ts";
import { isClosedSchema, isObjectSchema } from "./schemas.ts";
import { type Endpoint, partsFor, type Quirk, type WireRequest } from "./wire.ts";

type ReasoningOptions = Pick<WireRequest, "effort" | "quirks">;

const THINKING_TOKENS: Record<Effort, number> = { low: 2048, medium: 8192, high: 16_384 };
const MIN_THINKING_TOKENS = 1024;

/** 4.5 for both `claude-haiku-4-5-20251001` and `claude-haiku-4.5`. Undefined for an id that names no version. */
function claudeVersion(id: string): number | undefined {
  const [, major, minor = 0] = /claude-(?:[a-z]+-)?(\d{1,2})(?!\d)(?:[-.](\d)(?!\d))?/.exec(id) ?? [];
  return major === undefined ? undefined : Number(`${major}.${minor}`);
}

/** Anthropic wants a limit in every request. Thinking counts toward it. */
export function claudeOutputLimit(id: string): number {
  const version = claudeVersion(id);
  if (version === undefined || (id.includes("opus") && version >= 4 && version < 4.5)) return 32_000;
  if (version >= 4.6) return 128_000;
  if (version >= 3.7) return 64_000;
  return version >= 3.5 ? 8192 : 4096;
}

export type ClaudeThinking = { type: "enabled"; budgetTokens: number } | { type: "adaptive"; display?: "summarized" };

/** From version 5 a model thinks unasked. From 4.7 its thinking is empty unless a summary is asked for. */
export function claudeThinking(
  id: string,
  { effort, quirks }: ReasoningOptions,
  maxTokens: number,
): ClaudeThinking | undefined {
  const version = claudeVersion(id);
  if (quirks.has("no-reasoning") || (!effort && (version ?? 0) < 5)) return undefined;
  if (version === undefined || version >= 4.6) {
    const hidesThinking = version !== 4.6 && !quirks.has("no-reasoning-summary");
    return { type: "adaptive", display: hidesThinking ? "summarized" : undefined };
  }
  const budgetTokens = Math.min(THINKING_TOKENS[effort ?? "low"], Math.floor(maxTokens / 2));
  return version >= 3.7 && budgetTokens >= MIN_THINKING_TOKENS ? { type: "enabled", budgetTokens } : undefined;
}

/** Its notes between calls come as thinking, and not as text. */
export const commentsInThinking = (id: string): boolean =>
  (claudeVersion(id) ?? 0) >= (id.includes("fable") ? 5.1 : 5.5);

/** An Azure deployment can have any name, so an effort, or reasoning in a reply, is the sign that its model reasons. */
export function openaiReasoning(
  id: string,
  { effort, quirks, messages, author }: WireRequest,
): { effort?: Effort; summary?: "auto" } | undefined {
  if (quirks.has("no-reasoning") || /^(ft:)?(gpt-[34]|chatgpt|gpt-5-chat)/.test(id)) return undefined;
  const hasReasoned = (message: Message) =>
    message.role === "assistant" && partsFor(author, message).some(({ type }) => type === "reasoning");
  if (!effort && !/\bgpt-?([5-9]|[1-2]\d)|^o\d|codex/i.test(id) && !messages.some(hasReasoned)) return undefined;
  return { effort, summary: quirks.has("no-reasoning-summary") ? undefined : "auto" };
}

export function geminiThinking(
  id: string,
  { effort, quirks }: ReasoningOptions,
): { includeThoughts?: true; thinkingBudget?: number; thinkingLevel?: Effort } | undefined {
  if (quirks.has("no-reasoning") || /^(gemma|gemini-(1|2\.0))/.test(id)) return undefined;
  return {
    includeThoughts: quirks.has("no-reasoning-summary") ? undefined : true,
    ...(id.startsWith("gemini-2") ? { thinkingBudget: effort && THINKING_TOKENS[effort] } : { thinkingLevel: effort }),
  };
}

/** Claude caches nothing without them, whoever serves it. */
export const supportsCacheControl = ({ type }: Endpoint, id: string): boolean =>
  type === "anthropic" || (["openrouter", "bedrock", "vertex"].includes(type) && id.includes("claude"));

/** From GPT-5.6 a write to the cache costs extra, and a request can say what to write. */
export function takesCacheBreakpoints(id: string, { quirks }: Pick<WireRequest, "quirks">): boolean {
  const [, major = 0, minor = 0] = /\bgpt-(\d)(?!\d)(?:\.(\d+))?/.exec(id) ?? [];
  return !quirks.has("no-cache-breakpoints") && (Number(major) > 5 || (Number(major) === 5 && Number(minor) >= 6));
}

/** Whether the schema is worth offering as it is written. `type` is the provider's, or `sdk` for a program's own model. */
export function takesSchema(type: Endpoint["type"] | "sdk", id: string, schema: JsonSchema): boolean {
  // For its other models, Bedrock's package imitates structured output with a tool or a prompt.
  if (type === "bedrock") return /claude-(sonnet-4-5|opus-4-[56])/.test(id) && isClosedSchema(schema);
  if (type === "anthropic" || id.includes("claude")) return (claudeVersion(id) ?? 5) >= 4.5 && isClosedSchema(schema);
  if (type === "sdk") return isObjectSchema(schema) && isClosedSchema(schema);
  return type === "openai" || type === "azure" ? isObjectSchema(schema) : true;
}

export function knownQuirks({ type }: Endpoint, id: string): Quirk[] {
  if (type !== "openai-compatible") return [];
  if (/(mi[sx]|minis|magis|codes|devs|pix|vox)tral/i.test(id)) return ["strict-messages"];
  return /deepseek-(reasoner|chat|v[4-9])|^kimi-k/i.test(id) ? ["reasoning-on-calls"] : [];
}
