// Chat Completions, as OpenRouter, Ollama and the OpenAI-compatible servers speak it.
import type { Json, ReplyPart, ToolCall } from "../../../protocol/index.ts";
import { jsonIn } from "../../../util/index.ts";
import type { Endpoint, TokenCount, WireReply, WireRequest } from "../wire.ts";
import { CHAT_DATA, chatRequest } from "./chat-request.ts";
import type { Format, Reader } from "./stream.ts";

interface CallDelta {
  index?: number;
  id?: string;
  function?: { name?: string; arguments?: Json };
  /** Gemini's signature. */
  extra_content?: Json;
}

type Detail = { type?: string; index?: number; text?: string; summary?: string };

type ContentPart = { text?: string; thinking?: string | ContentPart[]; refusal?: string };

interface Delta {
  content?: string | ContentPart[] | null;
  refusal?: string | null;
  reasoning?: string | null;
  reasoning_content?: string | null;
  reasoning_details?: Detail[] | null;
  tool_calls?: CallDelta[] | null;
}

interface Chunk {
  choices?: { delta?: Delta; finish_reason?: string | null }[];
  usage?: {
    prompt_tokens?: number;
    completion_tokens?: number;
    prompt_tokens_details?: { cached_tokens?: number; cache_write_tokens?: number } | null;
  } | null;
}

const FINISHES: Record<string, WireReply["finish"]> = {
  length: "length",
  model_length: "overflow",
  content_filter: "refused",
  error: "cut",
};

export const chatFormat = (endpoint: Endpoint, id: string): Format<Chunk> => ({
  body: (request) => chatRequest(endpoint, id, request),
  reader: (onDelta) => new ChatReader(onDelta),
});

class ChatReader implements Reader<Chunk> {
  readonly #onDelta: WireRequest["onDelta"];
  #text = "";
  #reasoning = "";
  #reasoningField = "";
  readonly #details: Detail[] = [];
  readonly #calls: (ToolCall & { index?: number })[] = [];
  #refusal = "";
  #finish?: WireReply["finish"];
  #tokens?: TokenCount;

  constructor(onDelta: WireRequest["onDelta"]) {
    this.#onDelta = onDelta;
  }

  read({ choices, usage }: Chunk): void {
    const { delta, finish_reason: finish } = choices?.[0] ?? {};
    if (delta) this.#addDelta(delta);
    if (finish) this.#finish = FINISHES[finish] ?? "stop";
    if (usage?.prompt_tokens) {
      const { cached_tokens: cacheRead, cache_write_tokens: cacheWrite } = usage.prompt_tokens_details ?? {};
      const output = usage.completion_tokens ?? 0;
      this.#tokens = { input: usage.prompt_tokens, output, cacheRead: cacheRead ?? 0, cacheWrite: cacheWrite ?? 0 };
    }
  }

  reply(isDone: boolean): WireReply {
    const parts: ReplyPart[] = [];
    if (this.#reasoning || this.#details.length > 0) {
      const data = this.#details.length > 0 ? { details: this.#details } : { field: this.#reasoningField };
      parts.push({ type: "reasoning", text: this.#reasoning, providerData: { [CHAT_DATA]: data } });
    }
    parts.push({ type: "text", text: this.#text });
    for (const { index: _, ...call } of this.#calls) if (call.tool) parts.push(call);
    // Some servers give no finish reason.
    const finish = this.#refusal ? "refused" : (this.#finish ?? (isDone ? "stop" : "cut"));
    return { parts, finish, explanation: this.#refusal || undefined, tokens: this.#tokens };
  }

  #addDelta({ content, refusal, reasoning, reasoning_content, reasoning_details, tool_calls }: Delta): void {
    if (reasoning_content) this.#addReasoning(reasoning_content, "reasoning_content");
    else if (reasoning) this.#addReasoning(reasoning, "reasoning");
    if (typeof content === "string") this.#addText(content);
    for (const part of Array.isArray(content) ? content : []) {
      if (part.thinking) this.#addReasoning(textOf(part.thinking), "content");
      else if (part.refusal) this.#refusal += part.refusal;
      else this.#addText(part.text ?? "");
    }
    if (refusal) this.#refusal += refusal;
    for (const detail of reasoning_details ?? []) this.#addDetail(detail);
    for (const call of tool_calls ?? []) this.#addCall(call);
  }

  #addText(text: string): void {
    this.#text += text;
    if (text) this.#onDelta("text", text);
  }

  #addReasoning(text: string, field: string): void {
    this.#reasoning += text;
    this.#reasoningField = field;
    this.#onDelta("reasoning", text);
  }

  /** A signed block streams in pieces, and must go back whole. */
  #addDetail(piece: Detail): void {
    const last = this.#details.at(-1);
    const key = piece.type === "reasoning.summary" ? "summary" : "text";
    if (last && last.type === piece.type && last.index === piece.index && piece.type !== "reasoning.encrypted") {
      Object.assign(last, piece, { [key]: (last[key] ?? "") + (piece[key] ?? "") });
    } else {
      this.#details.push(piece);
    }
  }

  /** Some servers leave out the index or the id, or give every call the same one. A name then marks the next call. */
  #addCall({ index, id, function: fields, extra_content }: CallDelta): void {
    let call = this.#calls.findLast((known) => index === undefined || known.index === index);
    const repeatsName = Boolean(id) && id === call?.id && !isWhole(call?.input);
    if (!call || (fields?.name && call.tool && !repeatsName)) {
      call = { type: "call", id: "", tool: "", input: "", index };
      this.#calls.push(call);
    }
    call.id ||= String(id ?? "");
    call.tool ||= fields?.name ?? "";
    const input = fields?.arguments ?? "";
    const text = typeof input === "string" ? input : JSON.stringify(input);
    call.input += text;
    this.#onDelta("call", text);
    if (extra_content) call.providerData = { [CHAT_DATA]: { extra_content } };
  }
}

function isWhole(json = ""): boolean {
  return typeof jsonIn(json) === "object";
}

const textOf = (content: string | ContentPart[]): string =>
  typeof content === "string" ? content : content.map(({ text = "" }) => text).join("");
