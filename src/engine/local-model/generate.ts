// One request on one sequence.
import type { Effort } from "../../protocol/index.ts";
import { formatCount } from "../../text/index.ts";
import { ModelError, type WireReply, type WireRequest } from "../models/index.ts";
import type { Engine } from "./engine.ts";
import { historyOf, partsOf } from "./history.ts";
import type { Chat, Functions, Sequence } from "./llama.ts";
import { grammarSchema } from "./schema.ts";

/** Qwen's advice for code. A penalty on repeats would spoil the text that an edit has to copy. */
const SAMPLING = { temperature: 0.6, topK: 20, topP: 0.95, repeatPenalty: false } as const;
const THOUGHT_TOKENS: Record<Effort, number> = { low: 256, medium: 1024, high: 4096 };
const MAX_REPLY_TOKENS = 8192;
const PIECE_TOKENS = 128;
/** The package may end the prompt in its own way, as by opening a thought. */
const TAIL_TOKENS = 16;

export async function generate({ idle, weights, contextSize }: Engine, request: WireRequest): Promise<WireReply> {
  request.signal.throwIfAborted();
  const chatHistory = historyOf(request);
  const functions = functionsOf(request);
  const [first] = idle;
  if (!first) throw new Error("no sequence is free");
  const { contextText } = first.chatWrapper.generateContextState({ chatHistory, availableFunctions: functions });
  const prompt = contextText.tokenize(weights.tokenizer);
  const overflow = (what: string) =>
    new ModelError("overflow", `${what} does not fit the context window of ${formatCount(contextSize)}`, {
      contextWindow: contextSize,
    });
  if (prompt.length + TAIL_TOKENS >= contextSize) throw overflow(`the request of ${formatCount(prompt.length)} tokens`);

  const chat = [...idle].reduce((best, each) => (cacheScore(each, prompt) > cacheScore(best, prompt) ? each : best));
  idle.delete(chat);
  try {
    const cacheRead = await readPrompt(chat.sequence, prompt.slice(0, -TAIL_TOKENS), request);
    const { tokenMeter } = chat.sequence;
    const outputBefore = tokenMeter.usedOutputTokens;
    const stream: WireRequest["onDelta"] = (kind, text) => {
      request.onActivity();
      if (text) request.onDelta(kind, text);
    };
    const response = await chat.generateResponse(chatHistory, {
      ...SAMPLING,
      functions,
      signal: request.signal,
      maxTokens: request.maxOutputTokens ?? MAX_REPLY_TOKENS,
      budgets: { thoughtTokens: THOUGHT_TOKENS[request.effort ?? "medium"] },
      contextShift: {
        // Asked only when the context is full, where the package would silently drop the oldest messages.
        size() {
          throw overflow("the reply");
        },
      },
      onResponseChunk: ({ segmentType, text }) => stream(segmentType === "thought" ? "reasoning" : "text", text),
      onFunctionCallParamsChunk: ({ paramsChunk }) => stream("call", paramsChunk),
    });
    return {
      parts: partsOf(response, request.tools),
      finish: response.metadata.stopReason === "maxTokens" ? "length" : "stop",
      tokens: { input: prompt.length, output: tokenMeter.usedOutputTokens - outputBefore, cacheRead, cacheWrite: 0 },
    };
  } finally {
    idle.add(chat);
  }
}

function functionsOf({ tools, textOnly }: WireRequest): Functions | undefined {
  if (textOnly || tools.length === 0) return undefined;
  return Object.fromEntries(
    tools.map(({ name, description, inputSchema }) => [name, { description, params: grammarSchema(inputSchema) }]),
  );
}

/** The tokens that a sequence would save this request, less those that another would have to read again. */
function cacheScore({ sequence }: Chat, prompt: number[]): number {
  const kept = sequence.compareContextTokens(prompt).firstDifferentIndex;
  return kept - (sequence.nextTokenIndex - kept);
}

/** In batches: on a CPU it can take minutes, during which the package reports nothing and ignores an abort. Returns the tokens reused. */
async function readPrompt(sequence: Sequence, tokens: number[], { signal, onActivity }: WireRequest): Promise<number> {
  await sequence.adaptStateToTokens(tokens, false);
  const reused = sequence.nextTokenIndex;
  for (let at = reused; at < tokens.length; at += PIECE_TOKENS) {
    signal.throwIfAborted();
    onActivity(`reading the prompt, ${Math.floor((100 * (at - reused)) / (tokens.length - reused))}%`);
    await sequence.evaluateWithoutGeneratingNewTokens(tokens.slice(at, at + PIECE_TOKENS));
  }
  onActivity();
  return reused;
}
