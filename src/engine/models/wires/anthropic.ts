// Anthropic's Messages format.
import type { ReplyPart } from "../../../protocol/index.ts";
import { claudeOutputLimit, claudeThinking } from "../families.ts";
import { argumentsOf, partsFor, type TokenCount, type WireMessage, type WireReply, type WireRequest } from "../wire.ts";
import { cacheBreakpoints, splitShared } from "./cache.ts";
import { BLANK_TEXT, markCommentary } from "./claude.ts";
import type { Format, Reader } from "./stream.ts";

type Block = { type: string; [field: string]: unknown };

interface Usage {
  input_tokens?: number | null;
  output_tokens?: number | null;
  cache_read_input_tokens?: number | null;
  cache_creation_input_tokens?: number | null;
}

type Event =
  | { type: "message_start"; message: { usage?: Usage } }
  | { type: "content_block_start"; index: number; content_block: Started }
  | { type: "content_block_delta"; index: number; delta: Piece }
  | { type: "message_delta"; delta: Stop; usage?: Usage };

type Piece = { text?: string; thinking?: string; signature?: string; partial_json?: string };
type Started = Piece & { type: string; id?: string; name?: string; input?: object; data?: string };
type Stop = { stop_reason?: string | null; stop_details?: { explanation?: string; category?: string } | null };

const CACHE_CONTROL = { type: "ephemeral" };
const FINISHES: Record<string, WireReply["finish"]> = {
  max_tokens: "length",
  model_context_window_exceeded: "overflow",
  refusal: "refused",
};

/** `naming` is how the body names the model. Vertex has it in the URL, and wants a version instead. */
export const anthropicFormat = (id: string, naming: object = { model: id }): Format<Event> => ({
  body: (request) => ({ ...naming, ...bodyOf(id, request) }),
  reader: (onDelta) => new AnthropicReader(id, onDelta),
});

function bodyOf(id: string, request: WireRequest): object {
  const { tools, outputSchema: schema, maxOutputTokens = claudeOutputLimit(id) } = request;
  const messages = request.messages.map((message) => ({
    role: message.role === "assistant" ? "assistant" : "user",
    content: blocksOf(message, request.author),
  }));
  const [shared, own] = splitShared(request) ?? [];
  if (shared)
    messages[0]?.content.splice(
      0,
      1,
      { type: "text", text: shared, cache_control: CACHE_CONTROL },
      { type: "text", text: own },
    );
  for (const index of cacheBreakpoints(request))
    for (const block of messages[index]?.content.slice(-1) ?? []) block.cache_control = CACHE_CONTROL;
  const thinking = claudeThinking(id, request, maxOutputTokens);
  const effort = thinking?.type === "adaptive" ? request.effort : undefined;
  const format = schema && { type: "json_schema", schema };
  return {
    max_tokens: maxOutputTokens,
    thinking: thinking?.type === "enabled" ? { type: "enabled", budget_tokens: thinking.budgetTokens } : thinking,
    output_config: effort || format ? { effort, format } : undefined,
    system: [{ type: "text", text: request.system, cache_control: CACHE_CONTROL }],
    messages,
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, inputSchema }) => ({ name, description, input_schema: inputSchema })),
      tool_choice: request.textOnly ? { type: "none" } : undefined,
    }),
    stream: true,
  };
}

function blocksOf(message: WireMessage, author: string): Block[] {
  const images = (message.attached ?? []).map(({ mediaType, data }) => ({
    type: "image",
    source: { type: "base64", media_type: mediaType, data },
  }));
  if (message.role === "user") return [...images, { type: "text", text: message.text }];
  if (message.role === "tool")
    return message.results.map(({ call, ok, text }) => ({
      type: "tool_result",
      tool_use_id: call,
      content: text,
      is_error: ok ? undefined : true,
    }));
  return partsFor(author, message).flatMap((part): Block | [] => {
    if (part.type === "call") return { type: "tool_use", id: part.id, name: part.tool, input: argumentsOf(part.input) };
    if (part.type === "text") return { type: "text", text: part.text.trim() ? part.text : BLANK_TEXT };
    const { signature, redactedData } = part.providerData?.anthropic ?? {};
    if (redactedData) return { type: "redacted_thinking", data: redactedData };
    return signature === undefined ? [] : { type: "thinking", thinking: part.text, signature };
  });
}

class AnthropicReader implements Reader<Event> {
  readonly #id: string;
  readonly #onDelta: WireRequest["onDelta"];
  /** By the index of their blocks. */
  readonly #parts = new Map<number, ReplyPart>();
  readonly #tokens: TokenCount = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  #stop: Stop = {};

  constructor(id: string, onDelta: WireRequest["onDelta"]) {
    this.#id = id;
    this.#onDelta = onDelta;
  }

  read(event: Event): void {
    switch (event.type) {
      case "content_block_delta":
        this.#extend(event.index, event.delta);
        break;
      case "content_block_start": {
        const part = partOf(event.content_block);
        if (part) this.#parts.set(event.index, part);
        this.#extend(event.index, event.content_block);
        break;
      }
      case "message_start":
        this.#count(event.message.usage);
        break;
      case "message_delta":
        this.#count(event.usage);
        if (event.delta.stop_reason) this.#stop = event.delta;
        break;
    }
  }

  reply(): WireReply {
    const { stop_reason: reason, stop_details: details } = this.#stop;
    const { cacheRead, cacheWrite } = this.#tokens;
    const input = this.#tokens.input + cacheRead + cacheWrite;
    return {
      parts: markCommentary(this.#id, [...this.#parts.values()]),
      finish: reason ? (FINISHES[reason] ?? "stop") : "cut",
      explanation: details?.explanation ?? details?.category,
      tokens: reason && input ? { ...this.#tokens, input } : undefined,
    };
  }

  #extend(index: number, { text, thinking, signature, partial_json: json }: Piece): void {
    const part = this.#parts.get(index);
    const more = text ?? thinking ?? json;
    if (!part) return;
    if (signature)
      part.providerData = { anthropic: { signature: `${part.providerData?.anthropic?.signature ?? ""}${signature}` } };
    if (!more) return;
    if (part.type === "call") part.input += more;
    else part.text += more;
    this.#onDelta(part.type, more);
  }

  /** Each figure is a running total. */
  #count(usage: Usage = {}): void {
    const tokens = this.#tokens;
    tokens.input = usage.input_tokens ?? tokens.input;
    tokens.output = usage.output_tokens ?? tokens.output;
    tokens.cacheRead = usage.cache_read_input_tokens ?? tokens.cacheRead;
    tokens.cacheWrite = usage.cache_creation_input_tokens ?? tokens.cacheWrite;
  }
}

function partOf({ type, id = "", name = "", input = {}, data }: Started): ReplyPart | undefined {
  switch (type) {
    case "text":
      return { type: "text", text: "" };
    case "thinking":
      return { type: "reasoning", text: "", providerData: { anthropic: { signature: "" } } };
    case "redacted_thinking":
      return { type: "reasoning", text: "", providerData: { anthropic: { redactedData: data } } };
    case "tool_use":
      return { type: "call", id, tool: name, input: Object.keys(input).length > 0 ? JSON.stringify(input) : "" };
    default:
      return undefined;
  }
}
