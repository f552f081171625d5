// Any AI SDK model, one request at a time through `doStream`. Retries and tool calls stay with Flotilla.
import type {
  LanguageModelV3,
  LanguageModelV3CallOptions,
  LanguageModelV3Message,
  LanguageModelV3StreamPart,
} from "@ai-sdk/provider";
import type { ProviderData, TextPart } from "../../../protocol/index.ts";
import { oneLine } from "../../../text/index.ts";
import { messageOf } from "../../../util/index.ts";
import { classify, ModelError } from "../errors.ts";
import { claudeOutputLimit, claudeThinking, geminiThinking, openaiReasoning } from "../families.ts";
import { isStrictSchema } from "../schemas.ts";
import {
  argumentsOf,
  isBlank,
  partsFor,
  type Wire,
  type WireMessage,
  type WireReply,
  type WireRequest,
} from "../wire.ts";
import { cacheBreakpoints, splitShared } from "./cache.ts";
import { BLANK_TEXT, markCommentary } from "./claude.ts";
import { withThinkTags } from "./think-tags.ts";

type Finish = Extract<LanguageModelV3StreamPart, { type: "finish" }>;

const CACHE_CONTROL = {
  anthropic: { cacheControl: { type: "ephemeral" } },
  bedrock: { cachePoint: { type: "default" } },
};
const FINISHES: Record<Finish["finishReason"]["unified"], WireReply["finish"]> = {
  stop: "stop",
  "tool-calls": "stop",
  length: "length",
  "content-filter": "refused",
  error: "cut",
  other: "cut",
};

const RAW_FINISHES = new Map<string | undefined, WireReply["finish"]>([
  ["model_context_window_exceeded", "overflow"],
  ["MALFORMED_FUNCTION_CALL", "malformed"],
  ["malformed_tool_use", "malformed"],
  ["refusal", "refused"],
]);

export const sdkWire = (modelFor: (request: WireRequest) => LanguageModelV3 | Promise<LanguageModelV3>): Wire =>
  withThinkTags(async (request) => {
    const model = await modelFor(request);
    const { provider, modelId } = model;
    // Bedrock has no such choice, and its package would drop the earlier calls with the tools.
    const forbidsCalls = request.textOnly && request.tools.length > 0 && provider !== "amazon-bedrock";
    try {
      const { stream } = await model.doStream({
        prompt: promptOf(request, isClaude(model)),
        tools: request.tools.map((tool) => ({
          type: "function",
          ...tool,
          // The Responses API is strict by default, which would make every argument required.
          strict: /^(openai|azure)/.test(provider) ? false : undefined,
        })),
        toolChoice: forbidsCalls ? { type: "none" } : undefined,
        responseFormat: request.outputSchema && { type: "json", name: "answer", schema: request.outputSchema },
        abortSignal: request.signal,
        ...tuningFor(model, request),
      });
      const reply = await gather(stream, request);
      return { ...reply, parts: markCommentary(modelId, reply.parts) };
    } catch (error) {
      throw toModelError(error);
    }
  });

const isClaude = ({ provider, modelId }: LanguageModelV3): boolean =>
  provider.includes("anthropic") || modelId.includes("claude");

function tuningFor(model: LanguageModelV3, request: WireRequest): Partial<LanguageModelV3CallOptions> {
  const { modelId: id } = model;
  const { maxOutputTokens, cacheKey, outputSchema } = request;
  if (isClaude(model)) {
    const limit = maxOutputTokens ?? claudeOutputLimit(id);
    const thinking = claudeThinking(id, request, limit);
    const effort = thinking?.type === "adaptive" ? request.effort : undefined;
    const reasoningConfig = thinking && { ...thinking, maxReasoningEffort: effort };
    return {
      // The packages add the budget to the limit.
      maxOutputTokens: limit - (thinking?.type === "enabled" ? thinking.budgetTokens : 0),
      providerOptions: {
        anthropic: { thinking, effort, structuredOutputMode: outputSchema && "outputFormat" },
        bedrock: { reasoningConfig },
      },
    };
  }
  const { effort, summary } = openaiReasoning(id, request) ?? {};
  return {
    maxOutputTokens,
    providerOptions: {
      openai: {
        store: false,
        promptCacheKey: cacheKey,
        reasoningEffort: effort,
        reasoningSummary: summary,
        strictJsonSchema: outputSchema && isStrictSchema(outputSchema),
      },
      google: { thinkingConfig: geminiThinking(id, request) },
    },
  };
}

function promptOf(request: WireRequest, isCached: boolean): LanguageModelV3Message[] {
  const { system, messages, author } = request;
  const first: LanguageModelV3Message = { role: "system", content: system };
  const rest = messages.map((each) => toSdk(each, author));
  if (!isCached) return [first, ...rest];
  // The packages join neighbouring messages of the user, and keep the mark of each.
  const [shared, own] = splitShared(request)?.map((text) => toSdk({ role: "user", text }, author)) ?? [];
  if (own) rest[0] = own;
  for (const message of [first, shared, ...cacheBreakpoints(request).map((index) => rest[index])])
    if (message) message.providerOptions = CACHE_CONTROL;
  return [first, ...(shared ? [shared] : []), ...rest];
}

function toSdk(message: WireMessage, author: string): LanguageModelV3Message {
  switch (message.role) {
    case "user": {
      const images = (message.attached ?? []).map((image) => ({ type: "file" as const, ...image }));
      return { role: "user", content: [...images, { type: "text", text: message.text }] };
    }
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
          if (part.type !== "call")
            return { type: part.type, text: isBlank(part) ? BLANK_TEXT : part.text, providerOptions };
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
    if (Object.values(data ?? {}).some(({ phase }) => phase === "commentary")) part.isCommentary = true;
    if (text) request.onDelta(part.isCommentary ? "reasoning" : type, text);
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

function finishOf({ finishReason, usage, providerMetadata }: Finish): Omit<WireReply, "parts"> {
  const { inputTokens, outputTokens } = usage;
  const details = providerMetadata?.anthropic?.stopDetails as { explanation?: string } | undefined;
  const { total: input, cacheRead = 0, cacheWrite = 0 } = inputTokens;
  return {
    finish: RAW_FINISHES.get(finishReason.raw) ?? FINISHES[finishReason.unified],
    explanation: details?.explanation ?? finishReason.raw,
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
