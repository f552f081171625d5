// Any AI SDK model, one request at a time through `doStream`. Retries and tool calls stay with Flotilla.
import type {
  LanguageModelV3,
  LanguageModelV3CallOptions,
  LanguageModelV3Message,
  LanguageModelV3StreamPart,
} from "@ai-sdk/provider";
import { type Message, messageOf, oneLine, type ProviderData, type ReplyPart } from "../../protocol/index.ts";
import { classify, ModelError } from "./errors.ts";
import { argumentsOf, partsFor, type Wire, type WireReply, type WireRequest } from "./wire.ts";

type Finish = Extract<LanguageModelV3StreamPart, { type: "finish" }>;
type TextPart = Exclude<ReplyPart, { type: "call" }>;

const CACHE_MARK = { anthropic: { cacheControl: { type: "ephemeral" } } };
const FINISHES: Record<Finish["finishReason"]["unified"], WireReply["finish"]> = {
  stop: "stop",
  "tool-calls": "stop",
  length: "length",
  "content-filter": "filtered",
  error: "cut",
  other: "cut",
};

const RAW_FINISHES = new Map<string | undefined, WireReply["finish"]>([
  ["model_context_window_exceeded", "overflow"],
  ["MALFORMED_FUNCTION_CALL", "malformed"],
]);

export const sdkWire =
  (modelFor: (request: WireRequest) => LanguageModelV3 | Promise<LanguageModelV3>): Wire =>
  async (request) => {
    const model = await modelFor(request);
    try {
      const { stream } = await model.doStream({
        prompt: promptOf(request),
        tools: request.tools.map((tool) => ({
          type: "function",
          ...tool,
          // The Responses API is strict by default, which would make every argument required.
          strict: model.provider.startsWith("openai") ? false : undefined,
        })),
        toolChoice: request.textOnly && request.tools.length > 0 ? { type: "none" } : undefined,
        abortSignal: request.signal,
        ...tuningFor(model, request),
      });
      return await gather(stream, request);
    } catch (error) {
      throw toModelError(error);
    }
  };

function tuningFor({ provider, modelId }: LanguageModelV3, request: WireRequest): Partial<LanguageModelV3CallOptions> {
  const { effort, cacheKey } = request;
  const thinkingBudget = effort && { low: 2048, medium: 8192, high: 16_384 }[effort];
  if (provider.startsWith("anthropic")) {
    const takesBudget = /claude-(3-7|[a-z]+-4(-[0-5])?(-\d{8})?$)/.test(modelId);
    const thinking = takesBudget
      ? { thinking: { type: "enabled", budgetTokens: thinkingBudget } }
      : { thinking: { type: "adaptive" }, effort };
    const thinks = effort && !/claude-3-(?!7)/.test(modelId);
    return { maxOutputTokens: 32_000, providerOptions: { anthropic: thinks ? thinking : {} } };
  }
  const thinkingConfig = modelId.startsWith("gemini-2") ? { thinkingBudget } : { thinkingLevel: effort };
  return {
    providerOptions: {
      openai: { store: false, promptCacheKey: cacheKey, reasoningEffort: effort },
      google: effort ? { thinkingConfig } : {},
    },
  };
}

function promptOf({ system, messages, author }: WireRequest): LanguageModelV3Message[] {
  const prompt: LanguageModelV3Message[] = [
    { role: "system", content: system },
    ...messages.map((each) => toSdk(each, author)),
  ];
  // A mark looks back only 20 blocks, so the end of the previous request is marked as well as the end of this one.
  const previousEnd = prompt.findLastIndex(({ role }) => role === "assistant") - 1;
  for (const message of [prompt[0], prompt[previousEnd], prompt.at(-1)])
    if (message) message.providerOptions = CACHE_MARK;
  return prompt;
}

function toSdk(message: Message, author: string): LanguageModelV3Message {
  switch (message.role) {
    case "user":
      return { role: "user", content: [{ type: "text", text: message.text }] };
    case "tool":
      return {
        role: "tool",
        content: message.results.map(({ call, tool, ok, text }) => ({
          type: "tool-result",
          toolCallId: call,
          toolName: tool,
          output: { type: ok ? "text" : "error-text", value: text },
        })),
      };
    case "assistant":
      return {
        role: "assistant",
        content: partsFor(author, message).map((part) => {
          const providerOptions = part.providerData;
          if (part.type !== "call") return { type: part.type, text: part.text, providerOptions };
          return {
            type: "tool-call",
            toolCallId: part.id,
            toolName: part.tool,
            input: argumentsOf(part.input),
            providerOptions,
          };
        }),
      };
  }
}

async function gather(stream: ReadableStream<LanguageModelV3StreamPart>, request: WireRequest): Promise<WireReply> {
  const reply: WireReply = { parts: [], finish: "cut" };
  const open = new Map<string, TextPart>();

  function extend(type: TextPart["type"], id: string, text: string, data?: ProviderData): void {
    let part = open.get(type + id);
    if (!part) {
      part = { type, text: "" };
      open.set(type + id, part);
      reply.parts.push(part);
    }
    part.text += text;
    for (const [provider, fields] of Object.entries(data ?? {})) {
      part.providerData = { ...part.providerData, [provider]: { ...part.providerData?.[provider], ...fields } };
    }
    if (text) request.onDelta(type, text);
  }

  for await (const event of stream) {
    request.onActivity();
    switch (event.type) {
      case "tool-input-delta":
        request.onDelta("call", event.delta);
        break;
      case "text-start":
      case "text-delta":
      case "text-end":
      case "reasoning-start":
      case "reasoning-delta":
      case "reasoning-end": {
        const type = event.type.startsWith("text") ? "text" : "reasoning";
        extend(type, event.id, "delta" in event ? event.delta : "", event.providerMetadata);
        if (event.type.endsWith("-end")) open.delete(type + event.id);
        break;
      }
      case "tool-call": {
        const { toolCallId: id, toolName: tool, input, providerMetadata: providerData } = event;
        reply.parts.push({ type: "call", id, tool, input, providerData });
        break;
      }
      case "finish":
        Object.assign(reply, finishOf(event));
        break;
      case "error":
        throw event.error;
    }
  }
  return reply;
}

function finishOf({ finishReason, usage: { inputTokens, outputTokens } }: Finish): Omit<WireReply, "parts"> {
  const { total: input, cacheRead = 0, cacheWrite = 0 } = inputTokens;
  return {
    finish: RAW_FINISHES.get(finishReason.raw) ?? FINISHES[finishReason.unified],
    tokens: input ? { input, output: outputTokens.total ?? 0, cacheRead, cacheWrite } : undefined,
  };
}

function toModelError(error: unknown): ModelError {
  if (error instanceof ModelError) return error;
  if (!(error instanceof Error)) return classify({ body: JSON.stringify(error) ?? "" });
  if (error.cause instanceof ModelError) return error.cause;
  // By shape, because a caller's model may come from another copy of the SDK.
  const call = error as { statusCode?: number; responseHeaders?: Record<string, string>; responseBody?: string };
  if ((call.statusCode ?? 0) >= 300) {
    return classify({
      status: call.statusCode,
      headers: call.responseHeaders,
      body: call.responseBody || error.message,
    });
  }
  if (error.name === "AI_LoadAPIKeyError") return new ModelError("credential", oneLine(error.message));
  return new ModelError("transient", `the request failed (${oneLine(messageOf(error))})`);
}
