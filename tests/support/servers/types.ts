import type { IncomingHttpHeaders } from "node:http";
import type { CacheUse } from "./cache.ts";

export type Wire = "anthropic" | "openai" | "google" | "openrouter" | "ollama" | "compatible";

/** Answered with an error status, in place of a stream. */
export type HttpFault =
  "bad-key" | "no-credit" | "unknown-model" | "rate-limit" | "overload" | "server-error" | "overflow";

/** Happens after HTTP 200. */
export type StreamFault = "error-in-stream" | "cut" | "length" | "stall";

export interface Reply {
  text?: string;
  reasoning?: string;
  /** A string is sent as it is, so it can be broken JSON. */
  calls?: [toolName: string, args: object | string][];
  /** Given to every call of this reply. */
  callId?: string;
  /** Before the first byte. */
  delayMs?: number;
  /** Between text deltas, of which there is one for each word. */
  gapMs?: number;
  fault?: HttpFault | StreamFault;
  retryAfterSeconds?: number;
}

export interface Usage {
  /** The whole prompt, cached or not. */
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

export interface ModelRequest<Body = Record<string, unknown>> {
  /** The first `@@name` in the user's text, or `main`. */
  name: string;
  /** The number of assistant turns so far. */
  step: number;
  model: string;
  body: Body;
  headers: IncomingHttpHeaders;
  bytes: number;
  tools: string[];
  system: string;
  /** All user text and tool results. */
  told: string;
  /** User text and tool results since the last assistant turn. */
  latest: string;
  usage: Usage;
}

export type Responder = (request: ModelRequest) => Reply | Promise<Reply>;
export type Script = (Reply | Responder)[] | Responder;
export type Scripts = Record<string, Script>;

export interface Entry {
  from: "user" | "tool" | "assistant";
  text: string;
}

export interface Conversation {
  model: string;
  system: string;
  tools: string[];
  entries: Entry[];
}

export interface HttpError {
  status: number;
  body: object;
  headers?: Record<string, string>;
}

/** A reply, made ready for a wire to render. */
export interface Answer {
  reasoning?: string;
  deltas: string[];
  calls: { id?: string; name: string; json: string }[];
  atLimit: boolean;
}

/** Marks the place between two text deltas where `gapMs` is spent. */
export const GAP = Symbol("gap");
export type Frames = Iterable<string | typeof GAP>;

/** One response, in the pieces between which a fault can strike. */
export interface Stream {
  /** From the first byte to the last text delta. */
  opening(): Frames;
  calls(): Frames;
  finish(): Frames;
  overload(): Frames;
}

/** All that sets one service apart. Each server gets its own, so it may remember what it has sent. */
export interface Format<Body = Record<string, unknown>> {
  base: string;
  route: RegExp;
  isAuthorized(headers: IncomingHttpHeaders): boolean;
  read(body: Body, path: string): Conversation;
  /** Throws a `Refusal` at the first broken rule. */
  check(request: ModelRequest<Body>): void;
  invalid(message: string): HttpError;
  faults(details: { model: string; tokens: number; retryAfterSeconds?: number }): Record<HttpFault, HttpError>;
  cache?(request: ModelRequest<Body>): CacheUse;
  stream(request: ModelRequest<Body>, answer: Answer): Stream;
}
