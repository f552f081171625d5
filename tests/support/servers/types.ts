import type { IncomingHttpHeaders } from "node:http";
import type { CacheUse } from "./cache.ts";

export type Wire = "anthropic" | "openai" | "google" | "openrouter" | "ollama" | "compatible";
export type CloudWire = "azure" | "vertex" | "bedrock";

/** Facts of an account or a server, which a client learns only by asking or by being declined. */
export interface ServerOptions {
  /** Anthropic: the key spans workspaces, so a request must name this one. */
  workspaceId?: string;
  /** Anthropic: a gateway, which takes this Bearer token and no key. */
  bearerToken?: string;
  /** Claude: in place of the limit that goes with the model's id. */
  maxOutputTokens?: number;
  /** OpenAI, Azure: a single request above this can never pass. */
  tokensPerMinute?: number;
  /** OpenAI: the organisation may not have reasoning summaries. */
  isUnverified?: boolean;
  /** OpenAI, Azure: the model behind each name. */
  deployments?: Record<string, string>;
  /** OpenRouter: the output that the balance covers. */
  affordableTokens?: number;
  /** Ollama: the window that a model gets when it is loaded. */
  contextLength?: number;
  /** Compatible: this service's rules hold whatever the model's id. */
  vendor?: "mistral" | "deepseek";
  /** Chat: reasoning comes in `content`. With `closing-tag`, the template has already written `<think>`. */
  reasoningAs?: "tags" | "closing-tag" | "parts";
  /** The model has no structured output, whatever its id. */
  lacksStructuredOutput?: boolean;
  /** Chat: a good stream ends with `[DONE]` and no finish reason. */
  omitsFinishReason?: boolean;
}

export type LeadingBlock = { thinking: string } | { note: string } | { text: string };

/** Answered with an error status, in place of a stream. */
export type HttpFault =
  "bad-key" | "no-credit" | "unknown-model" | "rate-limit" | "overload" | "server-error" | "overflow";

/** Happens after HTTP 200. */
export type StreamFault = "error-in-stream" | "cut" | "length" | "stall";

export interface Reply {
  text?: string;
  reasoning?: string;
  /** Said between calls, ahead of `text`: thinking on the newest Claude, commentary on OpenAI, and text elsewhere. */
  note?: string;
  /** Claude: sent first, in this order. */
  blocks?: LeadingBlock[];
  /** The explanation with which the model, or its filter, refuses the turn after HTTP 200. */
  refusal?: string;
  /** A string is sent as it is, so it can be broken JSON. */
  calls?: [toolName: string, args: object | string][];
  /** Given to every call of this reply. */
  callId?: string;
  /** Before the first byte. */
  delayMs?: number;
  /** Between text deltas, of which there is one for each word. */
  gapMs?: number;
  fault?: HttpFault | StreamFault;
  /** For a rate limit, or any 5xx. */
  retryAfterSeconds?: number;
  /** Sent as it is, in place of a stream. */
  error?: HttpError;
  /** OpenRouter: the `fault` is passed on from the provider behind it, whose words these are. */
  upstream?: string;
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
export interface Answer extends Pick<Reply, "reasoning" | "note" | "blocks" | "refusal"> {
  deltas: string[];
  calls: { id?: string; name: string; json: string }[];
  atLimit: boolean;
}

/** Marks the place between two text deltas where `gapMs` is spent. */
export const GAP = Symbol("gap");
export type Frames = Iterable<string | Uint8Array | typeof GAP>;

/** One response, in the pieces between which a fault can strike. */
export interface Stream {
  /** From the first byte to the last text delta. */
  opening(): Frames;
  calls(): Frames;
  finish(): Frames;
  overload(): Frames;
}

export interface FaultDetails extends Pick<Reply, "retryAfterSeconds" | "upstream"> {
  model: string;
  tokens: number;
}

/** All that sets one service apart. Each server gets its own, so it may remember what it has sent. */
export interface Format<Body = Record<string, unknown>> {
  base: string;
  route: RegExp;
  /** Unless it is server-sent events. */
  contentType?: string;
  /** A refused turn is refused again for as long as it is in the history. */
  keepsRefusing?: boolean;
  /** The JSON for a route such as `GET /api/ps`, outside the model API. */
  native?(route: string, body?: Record<string, unknown>): object | undefined;
  isAuthorized(headers: IncomingHttpHeaders, path: string, raw: string): boolean;
  read(body: Body, path: string): Conversation;
  /** Throws a `Refusal` at the first broken rule. */
  check(request: ModelRequest<Body>): void;
  invalid(message: string): HttpError;
  faults(details: FaultDetails): Record<HttpFault, HttpError>;
  cache?(request: ModelRequest<Body>): CacheUse;
  stream(request: ModelRequest<Body>, answer: Answer): Stream;
}
