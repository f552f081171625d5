// The body of a Chat Completions request.
import { createHash } from "node:crypto";
import { callsIn, type Message, type ReplyPart, reasoningIn, textIn } from "../../../protocol/index.ts";
import { supportsCacheControl } from "../families.ts";
import { namedSchema } from "../schemas.ts";
import { argumentsOf, dataUrlOf, type Endpoint, partsFor, type WireMessage, type WireRequest } from "../wire.ts";
import { splitShared } from "./cache.ts";

interface ChatMessage {
  role: string;
  content: unknown;
  [field: string]: unknown;
}

/** The key under which a reasoning part records its wire form, so that it is sent back the same way. */
export const CHAT_DATA = "chat";

export function chatRequest(endpoint: Endpoint, id: string, request: WireRequest): object {
  const { system, tools, quirks, outputSchema } = request;
  const effort = quirks.has("no-reasoning") ? undefined : request.effort;
  const messages = [
    { role: "system", content: system },
    ...request.messages.flatMap((each, index) => toChat(each, request, request.messages[index - 1])),
  ];
  if (supportsCacheControl(endpoint, id)) markForCache(messages, request);
  return {
    model: id,
    messages,
    ...(tools.length > 0 && {
      tools: tools.map(({ inputSchema, ...tool }) => ({
        type: "function",
        function: { ...tool, parameters: inputSchema },
      })),
      tool_choice: request.textOnly && endpoint.type !== "ollama" ? "none" : undefined,
    }),
    ...(endpoint.type === "openrouter" ? { reasoning: effort && { effort } } : { reasoning_effort: effort }),
    [quirks.has("max-completion-tokens") ? "max_completion_tokens" : "max_tokens"]: request.maxOutputTokens,
    response_format: outputSchema && { type: "json_schema", json_schema: namedSchema(outputSchema) },
    stream: true,
    stream_options: quirks.has("no-stream-options") ? undefined : { include_usage: true },
  };
}

function markForCache(messages: ChatMessage[], request: WireRequest): void {
  const split = splitShared(request);
  const part = (text: unknown, isMarked: boolean) => ({
    type: "text",
    text,
    cache_control: isMarked ? { type: "ephemeral" } : undefined,
  });
  for (const [index, message] of messages.entries()) {
    const isMarked = index === 0 || (index === messages.length - 1 && !request.isOneOff);
    if (split && index === 1) message.content = [part(split[0], true), part(split[1], isMarked)];
    else if (isMarked && Array.isArray(message.content)) message.content.push(part(message.content.pop().text, true));
    else if (isMarked) message.content = [part(message.content, true)];
  }
}

function toChat(message: WireMessage, { author, quirks }: WireRequest, previous?: Message): ChatMessage[] {
  const isStrict = quirks.has("strict-messages");
  const idOf = (id: string) =>
    isStrict && !/^[a-z\d]{9}$/i.test(id) ? createHash("sha256").update(id).digest("hex").slice(0, 9) : id;
  if (message.role === "user") {
    const between =
      isStrict && previous?.role === "tool" ? [{ role: "assistant", content: "I have the results." }] : [];
    const images = message.attached?.map((image) => ({ type: "image_url", image_url: { url: dataUrlOf(image) } }));
    return [
      ...between,
      { role: "user", content: images ? [...images, { type: "text", text: message.text }] : message.text },
    ];
  }
  if (message.role === "tool")
    return message.results.map(({ call, text }) => ({ role: "tool", tool_call_id: idOf(call), content: text }));

  const parts = partsFor(author, message);
  const calls = callsIn(parts).map(({ id, tool, input, providerData }) => ({
    id: idOf(id),
    type: "function",
    function: { name: tool, arguments: JSON.stringify(argumentsOf(input)) },
    ...providerData?.[CHAT_DATA],
  }));
  // The field is wanted whoever wrote the message. Only reasoning that came in it is put there.
  // Kimi takes an empty one for a missing one.
  const cameThere = (part: ReplyPart) => part.providerData?.[CHAT_DATA]?.field === "reasoning_content";
  const needsReasoning = quirks.has("reasoning-on-calls") && calls.length > 0;
  return [
    {
      role: "assistant",
      ...(needsReasoning && { reasoning_content: reasoningIn(message.parts.filter(cameThere)) || " " }),
      ...contentOf(parts, quirks.has("no-reasoning-field")),
      tool_calls: calls.length > 0 ? calls : undefined,
    },
  ];
}

function contentOf(parts: readonly ReplyPart[], isPlain: boolean): { content: unknown; [field: string]: unknown } {
  const text = textIn(parts);
  const content = text || null;
  const reasoning = parts.find((part) => part.type === "reasoning");
  if (reasoning?.type !== "reasoning" || isPlain) return { content };
  const { field, details } = reasoning.providerData?.[CHAT_DATA] ?? {};
  if (details) return { content, reasoning_details: details };
  if (field === undefined) return { content: `<think>\n${reasoning.text}\n</think>\n\n${text}` };
  if (field !== "content") return { content, [String(field)]: reasoning.text };
  const thinking = { type: "thinking", thinking: [{ type: "text", text: reasoning.text }] };
  return { content: [thinking, ...(text ? [{ type: "text", text }] : [])] };
}
