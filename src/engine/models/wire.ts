// One request and its reply, whatever the provider.

import type { Effort, JsonSchema, Message, ReplyPart } from "../../protocol/index.ts";
import { isRecord, jsonIn } from "../../util/index.ts";

export interface Endpoint {
  name: string;
  type: "openai-compatible" | "anthropic" | "openai" | "google" | "openrouter" | "ollama" | CloudType;
  baseUrl: string;
  apiKey?: string;
  /** By their names in lower case. They override those that the wire sets. */
  headers?: Record<string, string>;
  region?: string;
  project?: string;
  /** How to sign in to AWS, as the environment says. */
  aws?: { profile?: string; credentials?: { accessKeyId: string; secretAccessKey: string; sessionToken?: string } };
}

type CloudType = "bedrock" | "vertex" | "azure";

/** A way in which a server departs from its format. */
export type Quirk =
  | "no-reasoning-summary"
  | "no-reasoning"
  /** It streams reasoning in a field that it does not accept in a request. */
  | "no-reasoning-field"
  | "no-stream-options"
  | "no-images"
  | "max-completion-tokens"
  | "no-structured-output"
  /** OpenAI's: it caches by itself, and takes no marks. */
  | "no-cache-breakpoints"
  /** Mistral's: no user message straight after a tool's, call ids of nine characters, and no extra fields. */
  | "strict-messages"
  /** DeepSeek's: every message with calls has `reasoning_content`. */
  | "reasoning-on-calls";

export interface ToolSpec {
  name: string;
  description: string;
  inputSchema: Record<string, unknown>;
}

export interface Prompt {
  system: string;
  tools: readonly ToolSpec[];
  messages: readonly Message[];
  /** The tools stay in the request, for the cache's sake, but may not be called. */
  textOnly: boolean;
  /** Identifies the model, system prompt and tools. */
  author: string;
  /** So many characters of the first message are the same in sibling requests. */
  sharedLength?: number;
  /** No request is expected to extend this one, so its end is not worth writing to the cache. */
  isOneOff?: boolean;
}

/** `data` is in base64. */
export interface Attachment {
  mediaType: string;
  data: string;
}

/** Only one of the user's has images. They go before its text. */
export type WireMessage = Message & { attached?: Attachment[] };

export const dataUrlOf = ({ mediaType, data }: Attachment): string => `data:${mediaType};base64,${data}`;

export interface WireRequest extends Prompt {
  messages: readonly WireMessage[];
  /** For the provider's structured output. It is one that the model's `structuredOutput` has let through. */
  outputSchema?: JsonSchema;
  effort?: Effort;
  /** Left out, it is the most that the model can write. */
  maxOutputTokens?: number;
  quirks: ReadonlySet<Quirk>;
  /** Shared by the requests that share a prefix. */
  cacheKey: string;
  signal: AbortSignal;
  /** Called for every sign of life from a server that has accepted the request. `stage` is shown to people. */
  onActivity(stage?: string): void;
  onDelta(kind: ReplyPart["type"], text: string): void;
}

export interface TokenCount {
  /** The whole prompt, cached parts included. */
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

export interface WireReply {
  parts: ReplyPart[];
  /** `cut`: the stream ended without saying that it was done. */
  finish: "stop" | "length" | "overflow" | "refused" | "malformed" | "cut";
  /** The provider's words about a refusal. */
  explanation?: string;
  tokens?: TokenCount;
}

/** Rejects with a `ModelError`, unless the request's signal was aborted. */
export type Wire = (request: WireRequest) => Promise<WireReply>;

/** Reasoning and signatures are bound to their author: any other gets the plain text and calls. */
export function partsFor(author: string, message: Extract<Message, { role: "assistant" }>): ReplyPart[] {
  if (message.author === author) return message.parts;
  return message.parts.flatMap((part) =>
    part.type === "reasoning" || isBlank(part) ? [] : { ...part, providerData: undefined },
  );
}

export const isBlank = (part: ReplyPart): boolean => part.type === "text" && part.text.trim() === "";

/** Providers refuse a history with arguments that are not an object. The call's result tells the model what it wrote. */
export function argumentsOf(input: string): object {
  const parsed = jsonIn(input);
  return isRecord(parsed) ? parsed : {};
}
