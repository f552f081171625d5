// The body of a Chat Completions request.
import { callsIn, type Message, textIn } from "../../protocol/index.ts";
import { argumentsOf, type Endpoint, partsFor, type WireRequest } from "./wire.ts";

interface ChatMessage {
  role: string;
  content: unknown;
  [field: string]: unknown;
}

/** Where a reasoning part keeps the fields that it came in, which go back as they are. */
export const CHAT_DATA = "chat";

/** OpenRouter passes cache marks on to Anthropic, which caches nothing without them. */
export const takesCacheMarks = ({ type }: Endpoint, id: string): boolean =>
  type === "anthropic" || (type === "openrouter" && id.startsWith("anthropic/"));

export function chatRequest(endpoint: Endpoint, id: string, request: WireRequest): string {
  const { system, tools, effort, author } = request;
  const messages = [{ role: "system", content: system }, ...request.messages.flatMap((each) => toChat(each, author))];
  if (takesCacheMarks(endpoint, id)) {
    for (const message of [messages[0], messages.at(-1)]) {
      if (message) message.content = [{ type: "text", text: message.content, cache_control: { type: "ephemeral" } }];
    }
  }
  const offersTools = tools.length > 0;
  return JSON.stringify({
    model: id,
    messages,
    tools: offersTools
      ? tools.map(({ name, description, inputSchema }) => ({
          type: "function",
          function: { name, description, parameters: inputSchema },
        }))
      : undefined,
    tool_choice: offersTools && request.textOnly && endpoint.type !== "ollama" ? "none" : undefined,
    ...(endpoint.type === "openrouter" ? { reasoning: effort && { effort } } : { reasoning_effort: effort }),
    stream: true,
    stream_options: { include_usage: true },
  });
}

function toChat(message: Message, author: string): ChatMessage[] {
  if (message.role === "user") return [{ role: "user", content: message.text }];
  if (message.role === "tool") {
    return message.results.map(({ call, text }) => ({ role: "tool", tool_call_id: call, content: text }));
  }
  const parts = partsFor(author, message);
  const reasoning = parts.find((part) => part.type === "reasoning");
  const { field, details } = reasoning?.providerData?.[CHAT_DATA] ?? {};
  const calls = callsIn(parts).map(({ id, tool, input, providerData }) => ({
    id,
    type: "function",
    function: { name: tool, arguments: JSON.stringify(argumentsOf(input)) },
    ...providerData?.[CHAT_DATA],
  }));
  return [
    {
      role: "assistant",
      content: textIn(parts) || null,
      ...(details
        ? { reasoning_details: details }
        : reasoning && "text" in reasoning && { [String(field)]: reasoning.text }),
      tool_calls: calls.length > 0 ? calls : undefined,
    },
  ];
}
