// What an agent hears and says.

import type { ImageRef } from "./images.ts";

export type Json = string | number | boolean | null | Json[] | { [key: string]: Json | undefined };

export type JsonSchema = Record<string, unknown>;

/** What a provider attached to a part and wants back, such as a signature. */
export type ProviderData = Record<string, { [key: string]: Json | undefined }>;

export interface ToolCall {
  type: "call";
  id: string;
  tool: string;
  /** The arguments as the model wrote them, which may not be valid JSON. */
  input: string;
  providerData?: ProviderData;
}

export interface TextPart {
  type: "text" | "reasoning";
  text: string;
  /** It is what the model says between calls, and no part of its answer. Some models send that as reasoning. */
  isCommentary?: boolean;
  providerData?: ProviderData;
}

export type ReplyPart = ToolCall | TextPart;

/** An item in an agent's inbox. `from` is an agent's id. A `quiet` one waits until something else wakes its reader. */
export type InboxMessage = {
  id: string;
  quiet?: boolean;
  /** What only the model reads, after the text: that of a command, or of a folder's instructions. */
  expansion?: string;
  images?: ImageRef[];
} & (
  | { kind: "task"; text: string }
  /** The user's words: a chat message, or a steer to a sub-agent. */
  | { kind: "user"; text: string }
  | { kind: "steer"; text: string; from: string }
  | { kind: "finding"; text: string; from: string }
  | { kind: "question"; text: string; from: string }
  | { kind: "result"; from: string; run: number }
  /** A word from the runtime, which wakes nobody. */
  | { kind: "note"; text: string }
);

/** One paragraph of a user message: an inbox message as the model reads it, or something that the loop has to say. */
export interface Block {
  /** `facts` is the stored name of the environment note. `closing` asks for a last report. */
  kind: InboxMessage["kind"] | "facts" | "closing";
  text: string;
  /** The id of the message that this takes from the inbox. */
  letter?: string;
  /** What the user typed, where the text has more. */
  typed?: string;
  images?: ImageRef[];
  /** Of a note that answers an answer. Each is given only so often. */
  about?: "jobs" | "hook";
  /** Why the run is closing. */
  reason?: string;
}

export interface CallResult {
  call: string;
  tool: string;
  ok: boolean;
  text: string;
}

export type Message =
  | { role: "user"; text: string; images?: ImageRef[] }
  /** `author` stands for the model, system prompt and tools. Provider data is valid for that author only. */
  | { role: "assistant"; parts: ReplyPart[]; author: string }
  | { role: "tool"; results: CallResult[] };

export const callsIn = (parts: readonly ReplyPart[]): ToolCall[] => parts.filter((part) => part.type === "call");

function joined(parts: readonly ReplyPart[], isWanted: (part: TextPart) => boolean | undefined): string {
  return parts.flatMap((part) => (part.type !== "call" && isWanted(part) && part.text.trim()) || []).join("\n\n");
}

/** A reply's own text, which is the answer if the reply has no calls. */
export const textIn = (parts: readonly ReplyPart[]): string =>
  joined(parts, ({ type, isCommentary }) => type === "text" && !isCommentary);

export const commentaryIn = (parts: readonly ReplyPart[]): string => joined(parts, ({ isCommentary }) => isCommentary);

export const reasoningIn = (parts: readonly ReplyPart[]): string =>
  joined(parts, ({ type, isCommentary }) => type === "reasoning" && !isCommentary);

/** Whether a message is reason enough for a model request. */
export const wakes = (message: InboxMessage): boolean => message.kind !== "note" && !message.quiet;

export const isSteer = (message: InboxMessage): message is Extract<InboxMessage, { kind: "user" | "steer" }> =>
  message.kind === "user" || message.kind === "steer";

/** An agent's id and the number of one of its runs, as in the message that bears a result. */
export interface ResultId {
  from: string;
  run: number;
}
