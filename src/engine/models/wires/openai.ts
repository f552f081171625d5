// OpenAI's Responses format. Nothing is stored on the server, so reasoning travels encrypted.
import type { ReplyPart } from "../../../protocol/index.ts";
import { openaiReasoning, takesCacheBreakpoints } from "../families.ts";
import { namedSchema } from "../schemas.ts";
import {
  argumentsOf,
  dataUrlOf,
  isBlank,
  partsFor,
  type WireMessage,
  type WireReply,
  type WireRequest,
} from "../wire.ts";
import { splitShared } from "./cache.ts";
import type { Format, Reader } from "./stream.ts";

interface Item {
  type: string;
  id?: string;
  phase?: string | null;
  content?: { text?: string; refusal?: string }[];
  summary?: { text: string }[];
  encrypted_content?: string | null;
  call_id?: string;
  name?: string;
  arguments?: string;
}

interface Outcome {
  incomplete_details?: { reason?: string } | null;
  usage?: {
    input_tokens: number;
    output_tokens: number;
    input_tokens_details?: { cached_tokens?: number | null; cache_write_tokens?: number | null } | null;
  } | null;
}

type Streamed = "output_text" | "reasoning_summary_text" | "reasoning_text" | "function_call_arguments";

type Event =
  | { type: `response.output_item.${"added" | "done"}`; item: Item }
  | { type: `response.${Streamed | "refusal"}.delta`; item_id: string; delta: string }
  | { type: "response.reasoning_summary_part.added"; item_id: string; summary_index: number }
  | { type: `response.${"completed" | "incomplete"}`; response: Outcome };

const FINISHES: Record<string, WireReply["finish"]> = { max_output_tokens: "length", content_filter: "refused" };

/** In characters: about the 1,024 tokens from which a prefix is cached. */
const LEAST_CACHED = 4000;

export const openaiFormat = (id: string): Format<Event> => ({
  body(request) {
    const { tools, outputSchema } = request;
    const reasoning = openaiReasoning(id, request);
    return {
      model: id,
      instructions: request.system,
      ...inputOf(id, request),
      ...(tools.length > 0 && {
        // Strict is the default, and would make every argument required.
        tools: tools.map(({ inputSchema, ...tool }) => ({
          type: "function",
          ...tool,
          parameters: inputSchema,
          strict: false,
        })),
        tool_choice: request.textOnly ? "none" : undefined,
      }),
      ...(reasoning && { reasoning, include: ["reasoning.encrypted_content"] }),
      text: outputSchema && { format: { type: "json_schema", ...namedSchema(outputSchema) } },
      max_output_tokens: request.maxOutputTokens,
      prompt_cache_key: request.cacheKey,
      store: false,
      stream: true,
    };
  },
  reader: (onDelta) => new OpenaiReader(onDelta),
});

function inputOf(id: string, request: WireRequest): object {
  const input = request.messages.flatMap((message) => itemsOf(message, request.author));
  if (!takesCacheBreakpoints(id, request)) return { input };
  const [shared, own] = splitShared(request) ?? [];
  if (shared) {
    const marked = { type: "input_text", text: shared, prompt_cache_breakpoint: { mode: "explicit" } };
    input[0] = { role: "user", content: [marked, { type: "input_text", text: own }] };
  }
  // Only what is marked is then written. Instructions take no mark, so long ones need a mark after them.
  const isExplicit = request.isOneOff && (shared || request.system.length < LEAST_CACHED);
  return { input, prompt_cache_options: isExplicit ? { mode: "explicit" } : undefined };
}

function itemsOf(message: WireMessage, author: string): object[] {
  const images = (message.attached ?? []).map((image) => ({ type: "input_image", image_url: dataUrlOf(image) }));
  if (message.role === "user")
    return [{ role: "user", content: [...images, { type: "input_text", text: message.text }] }];
  if (message.role === "tool")
    return message.results.map(({ call, text }) => ({ type: "function_call_output", call_id: call, output: text }));
  const parts = partsFor(author, message).filter((part) => !isBlank(part));
  const sendable = parts.filter(
    (part) => part.type !== "reasoning" || part.providerData?.openai?.reasoningEncryptedContent,
  );
  return sendable.map((part) => {
    const { itemId, phase, reasoningEncryptedContent } = part.providerData?.openai ?? {};
    // An item with its id is refused without the reasoning that came with it.
    const id = sendable.length === parts.length ? itemId : undefined;
    if (part.type === "call") {
      const input = JSON.stringify(argumentsOf(part.input));
      return { type: "function_call", id, call_id: part.id, name: part.tool, arguments: input };
    }
    if (part.type === "text")
      return { role: "assistant", id, phase, content: [{ type: "output_text", text: part.text }] };
    const summary = part.text ? [{ type: "summary_text", text: part.text }] : [];
    return { type: "reasoning", id, summary, encrypted_content: reasoningEncryptedContent };
  });
}

class OpenaiReader implements Reader<Event> {
  readonly #onDelta: WireRequest["onDelta"];
  /** By the ids of their items. */
  readonly #parts = new Map<string | undefined, ReplyPart>();
  #refusal = "";
  #outcome?: Outcome;

  constructor(onDelta: WireRequest["onDelta"]) {
    this.#onDelta = onDelta;
  }

  read(event: Event): void {
    switch (event.type) {
      case "response.output_text.delta":
      case "response.reasoning_summary_text.delta":
      case "response.reasoning_text.delta":
      case "response.function_call_arguments.delta":
        this.#extend(event.item_id, event.delta);
        break;
      case "response.reasoning_summary_part.added":
        if (event.summary_index > 0) this.#extend(event.item_id, "\n\n");
        break;
      case "response.refusal.delta":
        this.#refusal += event.delta;
        break;
      case "response.output_item.added":
      case "response.output_item.done": {
        const { item } = event;
        const part = partOf(item, this.#parts.get(item.id));
        if (part) this.#parts.set(item.id, part);
        this.#refusal = item.content?.find(({ refusal }) => refusal)?.refusal ?? this.#refusal;
        break;
      }
      case "response.completed":
      case "response.incomplete":
        this.#outcome = event.response;
        break;
    }
  }

  reply(): WireReply {
    const { incomplete_details: incomplete, usage } = this.#outcome ?? {};
    const { cached_tokens: cacheRead, cache_write_tokens: cacheWrite } = usage?.input_tokens_details ?? {};
    const ended = incomplete?.reason ? (FINISHES[incomplete.reason] ?? "cut") : "stop";
    return {
      parts: [...this.#parts.values()],
      finish: this.#refusal ? "refused" : this.#outcome ? ended : "cut",
      explanation: this.#refusal || undefined,
      tokens: usage?.input_tokens
        ? {
            input: usage.input_tokens,
            output: usage.output_tokens,
            cacheRead: cacheRead ?? 0,
            cacheWrite: cacheWrite ?? 0,
          }
        : undefined,
    };
  }

  #extend(id: string, more: string): void {
    const part = this.#parts.get(id);
    if (!part) return;
    if (part.type === "call") part.input += more;
    else part.text += more;
    // Commentary is shown in passing, as reasoning is, so that what streams as text is the answer.
    this.#onDelta(part.type !== "call" && part.isCommentary ? "reasoning" : part.type, more);
  }
}

/** A finished item holds all of its content, which replaces what was `streamed`. */
function partOf(item: Item, streamed?: ReplyPart): ReplyPart | undefined {
  const soFar = (streamed?.type === "call" ? streamed.input : streamed?.text) ?? "";
  const data = (fields: object) => ({ openai: { ...streamed?.providerData?.openai, itemId: item.id, ...fields } });
  switch (item.type) {
    case "message": {
      const providerData = data(item.phase ? { phase: item.phase } : {});
      const text = item.content?.map((part) => part.text ?? "").join("") || soFar;
      return { type: "text", text, isCommentary: item.phase === "commentary" || undefined, providerData };
    }
    case "reasoning": {
      const text = item.summary?.map((part) => part.text).join("\n\n") || soFar;
      return { type: "reasoning", text, providerData: data({ reasoningEncryptedContent: item.encrypted_content }) };
    }
    case "function_call":
      return {
        type: "call",
        id: item.call_id ?? "",
        tool: item.name ?? "",
        input: item.arguments || soFar,
        providerData: data({}),
      };
    default:
      return undefined;
  }
}
