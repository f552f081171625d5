// A conversation as node-llama-cpp holds it, where one model item spans all the steps between two user messages.

import { randomUUID } from "node:crypto";
import type { CallResult, ReplyPart, ToolCall } from "../../protocol/index.ts";
import { argumentsOf, type Prompt, partsFor, type ToolSpec } from "../models/index.ts";
import type { ChatResponse, FunctionCall, HistoryItem, Segment } from "./llama.ts";
import { withoutAbsent } from "./schema.ts";

export function historyOf({ system, messages, author }: Prompt): HistoryItem[] {
  const history: HistoryItem[] = [{ type: "system", text: system }];
  function reply(...response: (string | Segment | FunctionCall)[]): void {
    const last = history.at(-1);
    if (last?.type === "model") last.response.push(...response);
    else history.push({ type: "model", response });
  }
  for (const [index, message] of messages.entries()) {
    if (message.role === "user") history.push({ type: "user", text: message.text });
    if (message.role !== "assistant") continue;
    const next = messages[index + 1];
    reply(...responseOf(partsFor(author, message), next?.role === "tool" ? next.results : []));
  }
  reply();
  return history;
}

function responseOf(parts: ReplyPart[], results: CallResult[]): (string | Segment | FunctionCall)[] {
  const firstCall = parts.find(({ type }) => type === "call");
  return parts.map((part) => {
    if (part.type !== "call")
      return part.type === "text"
        ? part.text
        : { type: "segment", segmentType: "thought", text: part.text, ended: true };
    return {
      type: "functionCall",
      name: part.tool,
      params: argumentsOf(part.input),
      result: results.find(({ call }) => call === part.id)?.text ?? "",
      // The call as it was written matches what the sequence holds, so it is not read again.
      rawCall: isShortened(part) ? undefined : part.providerData?.gguf?.raw,
      startsNewChunk: part === firstCall,
    };
  });
}

const isShortened = ({ input, providerData }: ToolCall): boolean => providerData?.gguf?.length !== input.length;

export function partsOf({ fullResponse, functionCalls = [] }: ChatResponse, tools: readonly ToolSpec[]): ReplyPart[] {
  const said = fullResponse.map((each) =>
    typeof each === "string"
      ? ({ type: "text", text: each } as const)
      : ({ type: each.segmentType === "thought" ? "reasoning" : "text", text: each.text } as const),
  );
  const calls = functionCalls.map(({ functionName, params, raw }): ReplyPart => {
    const schema = tools.find(({ name }) => name === functionName)?.inputSchema ?? {};
    const input = JSON.stringify(withoutAbsent(params ?? {}, schema));
    return {
      type: "call",
      id: `call_${randomUUID().slice(-12)}`,
      tool: functionName,
      input,
      providerData: { gguf: { raw, length: input.length } },
    };
  });
  return [...said.filter(({ text }) => text), ...calls];
}
