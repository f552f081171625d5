// Chat Completions, as OpenRouter, Ollama and the OpenAI-compatible servers speak it.
// It is read directly because the AI SDK's provider drops OpenRouter's `reasoning_details` and costs more CPU a token.

import { createParser } from "eventsource-parser";
import { type Json, jsonIn, oneLine, type ReplyPart, type ToolCall } from "../../protocol/index.ts";
import { CHAT_DATA, chatRequest } from "./chat-request.ts";
import { classify, ModelError } from "./errors.ts";
import { post } from "./http.ts";
import type { Endpoint, TokenCount, Wire, WireReply, WireRequest } from "./wire.ts";

interface CallDelta {
  index?: number;
  id?: string;
  function?: { name?: string; arguments?: Json };
  /** Gemini's signature. */
  extra_content?: Json;
}

type Detail = { type?: string; index?: number; text?: string; summary?: string };

interface Delta {
  content?: string | null;
  reasoning?: string | null;
  reasoning_content?: string | null;
  reasoning_details?: Detail[] | null;
  tool_calls?: CallDelta[] | null;
}

interface Chunk {
  error?: unknown;
  choices?: { delta?: Delta; finish_reason?: string | null }[];
  usage?: {
    prompt_tokens?: number;
    completion_tokens?: number;
    prompt_tokens_details?: { cached_tokens?: number; cache_write_tokens?: number } | null;
  } | null;
}

const FINISHES: Record<string, WireReply["finish"]> = { length: "length", content_filter: "filtered", error: "cut" };

export const chatWire =
  (endpoint: Endpoint, id: string): Wire =>
  async (request) => {
    const { status, headers, body } = await post({
      url: `${endpoint.baseUrl}/chat/completions`,
      headers: {
        "content-type": "application/json",
        "user-agent": "flotilla",
        ...(endpoint.apiKey && { authorization: `Bearer ${endpoint.apiKey}` }),
      },
      body: chatRequest(endpoint, id, request),
      signal: request.signal,
      onActivity: request.onActivity,
    });
    const reply = new ChatReply(request.onDelta);
    const parser = createParser({ onEvent: ({ data }) => reply.read(data) });
    const decoder = new TextDecoder();
    let opening = "";
    for await (const chunk of body) {
      const text = decoder.decode(chunk, { stream: true });
      if (opening.length < 16_000) opening += text;
      if (status === 200) parser.feed(text);
    }
    if (status !== 200 || /^\s*\{\s*"error"/.test(opening)) {
      throw classify({ status: status === 200 ? undefined : status, headers, body: opening });
    }
    if (/^\s*[<{]/.test(opening)) {
      throw new ModelError(
        "invalid",
        `the server did not answer with a stream; check the baseUrl (${oneLine(opening, 80)})`,
      );
    }
    return reply.done();
  };

/** Gathers a reply from its chunks. */
class ChatReply {
  readonly #onDelta: WireRequest["onDelta"];
  #text = "";
  #reasoning = "";
  #reasoningField = "";
  readonly #details: Detail[] = [];
  readonly #calls: (ToolCall & { index?: number })[] = [];
  #finish: WireReply["finish"] = "cut";
  #tokens?: TokenCount;

  constructor(onDelta: WireRequest["onDelta"]) {
    this.#onDelta = onDelta;
  }

  read(data: string): void {
    if (data === "[DONE]" || !data) return;
    const { error, choices, usage } = parseChunk(data);
    if (error) throw classify({ body: data });
    const { delta, finish_reason: finish } = choices?.[0] ?? {};
    if (delta) this.#addDelta(delta);
    if (finish) this.#finish = FINISHES[finish] ?? "stop";
    if (usage?.prompt_tokens) {
      const { cached_tokens: cacheRead, cache_write_tokens: cacheWrite } = usage.prompt_tokens_details ?? {};
      const output = usage.completion_tokens ?? 0;
      this.#tokens = { input: usage.prompt_tokens, output, cacheRead: cacheRead ?? 0, cacheWrite: cacheWrite ?? 0 };
    }
  }

  done(): WireReply {
    const parts: ReplyPart[] = [];
    if (this.#reasoning || this.#details.length > 0) {
      const data = this.#details.length > 0 ? { details: this.#details } : { field: this.#reasoningField };
      parts.push({ type: "reasoning", text: this.#reasoning, providerData: { [CHAT_DATA]: data } });
    }
    parts.push({ type: "text", text: this.#text });
    for (const { index: _, ...call } of this.#calls) if (call.tool) parts.push(call);
    return { parts, finish: this.#finish, tokens: this.#tokens };
  }

  #addDelta(delta: Delta): void {
    const reasoning = delta.reasoning_content || delta.reasoning;
    if (reasoning) {
      this.#reasoning += reasoning;
      this.#reasoningField = delta.reasoning_content ? "reasoning_content" : "reasoning";
      this.#onDelta("reasoning", reasoning);
    }
    if (delta.content) {
      this.#text += delta.content;
      this.#onDelta("text", delta.content);
    }
    for (const detail of delta.reasoning_details ?? []) this.#addDetail(detail);
    for (const call of delta.tool_calls ?? []) this.#addCall(call);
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

function parseChunk(data: string): Chunk {
  try {
    return JSON.parse(data) ?? {};
  } catch {
    throw new ModelError("transient", `the stream held something other than JSON (${oneLine(data, 80)})`);
  }
}
