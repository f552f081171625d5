// Gemini's generateContent format.
import { callsIn, type Message, type ReplyPart } from "../../../protocol/index.ts";
import { geminiThinking } from "../families.ts";
import { argumentsOf, isBlank, partsFor, type WireMessage, type WireReply, type WireRequest } from "../wire.ts";
import type { Format, Reader } from "./stream.ts";

interface Part {
  text?: string;
  thought?: boolean;
  thoughtSignature?: string;
  functionCall?: { id?: string; name?: string; args?: object };
}

interface Chunk {
  candidates?: { content?: { parts?: Part[] }; finishReason?: string; finishMessage?: string }[];
  promptFeedback?: { blockReason?: string; blockReasonMessage?: string };
  usageMetadata?: Partial<Record<`${"prompt" | "candidates" | "thoughts" | "cachedContent"}TokenCount`, number>>;
}

/** What Google asks for on a call that another model made. */
const FOREIGN_SIGNATURE = "skip_thought_signature_validator";

function finishOf(reason: string): WireReply["finish"] {
  if (reason === "STOP") return "stop";
  if (reason === "MAX_TOKENS") return "length";
  if (/SAFETY|RECITATION|BLOCKLIST|PROHIBITED|SPII/.test(reason)) return "refused";
  return /_CALL$/.test(reason) ? "malformed" : "cut";
}

export const googleFormat = (id: string): Format<Chunk> => ({
  body: (request) => ({
    systemInstruction: { parts: [{ text: request.system }] },
    contents: request.messages.map((message, index) => ({
      role: message.role === "assistant" ? "model" : "user",
      parts: contentOf(message, request.author, request.messages[index - 1]),
    })),
    ...(request.tools.length > 0 && {
      tools: [
        {
          functionDeclarations: request.tools.map(({ inputSchema, ...tool }) => ({
            ...tool,
            parametersJsonSchema: inputSchema,
          })),
        },
      ],
      toolConfig: request.textOnly ? { functionCallingConfig: { mode: "NONE" } } : undefined,
    }),
    generationConfig: {
      maxOutputTokens: request.maxOutputTokens,
      thinkingConfig: geminiThinking(id, request),
      ...(request.outputSchema && { responseMimeType: "application/json", responseJsonSchema: request.outputSchema }),
    },
  }),
  reader: (onDelta) => new GoogleReader(onDelta),
});

function contentOf(message: WireMessage, author: string, previous?: Message): object[] {
  const images = (message.attached ?? []).map(({ mediaType, data }) => ({ inlineData: { mimeType: mediaType, data } }));
  if (message.role === "user") return [...images, { text: message.text }];
  if (message.role === "tool") {
    const calls = previous?.role === "assistant" ? callsIn(partsFor(author, previous)) : [];
    return message.results.map(({ tool, ok, text }, index) => ({
      // Vertex refuses an id that it did not give.
      functionResponse: {
        id: calls[index]?.providerData?.google?.id,
        name: tool,
        response: ok ? { output: text } : { error: text },
      },
    }));
  }
  const parts = partsFor(author, message);
  const [firstCall] = callsIn(parts);
  return parts.flatMap((part): object | [] => {
    const { id, thoughtSignature = part === firstCall ? FOREIGN_SIGNATURE : undefined } =
      part.providerData?.google ?? {};
    if (part.type === "call")
      return { functionCall: { id, name: part.tool, args: argumentsOf(part.input) }, thoughtSignature };
    if (part.type === "reasoning") return thoughtSignature ? { text: part.text, thought: true, thoughtSignature } : [];
    return isBlank(part) ? [] : { text: part.text, thoughtSignature };
  });
}

class GoogleReader implements Reader<Chunk> {
  readonly #onDelta: WireRequest["onDelta"];
  readonly #reply: WireReply = { parts: [], finish: "cut" };
  #usage: Chunk["usageMetadata"];

  constructor(onDelta: WireRequest["onDelta"]) {
    this.#onDelta = onDelta;
  }

  read({ candidates, promptFeedback, usageMetadata }: Chunk): void {
    const { content, finishReason, finishMessage } = candidates?.[0] ?? {};
    for (const part of content?.parts ?? []) this.#add(part);
    this.#usage = usageMetadata ?? this.#usage;
    if (finishReason)
      Object.assign(this.#reply, { finish: finishOf(finishReason), explanation: finishMessage ?? finishReason });
    const { blockReason, blockReasonMessage } = promptFeedback ?? {};
    if (blockReason) Object.assign(this.#reply, { finish: "refused", explanation: blockReasonMessage ?? blockReason });
  }

  reply(): WireReply {
    const { promptTokenCount: input, cachedContentTokenCount: cacheRead = 0 } = this.#usage ?? {};
    const output = (this.#usage?.candidatesTokenCount ?? 0) + (this.#usage?.thoughtsTokenCount ?? 0);
    const isCounted = input && this.#reply.finish !== "cut";
    return { ...this.#reply, tokens: isCounted ? { input, output, cacheRead, cacheWrite: 0 } : undefined };
  }

  #add({ text = "", thought, thoughtSignature, functionCall }: Part): void {
    const { parts } = this.#reply;
    if (functionCall) {
      const { id, name = "", args = {} } = functionCall;
      const input = JSON.stringify(args);
      parts.push({ type: "call", id: id ?? "", tool: name, input, providerData: { google: { id, thoughtSignature } } });
      this.#onDelta("call", input);
      return;
    }
    const type = thought ? "reasoning" : "text";
    const last = parts.at(-1);
    const part: ReplyPart = last?.type === type ? last : { type, text: "" };
    if (part !== last) parts.push(part);
    part.text += text;
    if (thoughtSignature) part.providerData = { google: { thoughtSignature } };
    if (text) this.#onDelta(type, text);
  }
}
