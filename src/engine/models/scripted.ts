// A model that says what it is told to, for testing programs that use Flotilla.
import type {
  LanguageModelV3,
  LanguageModelV3CallOptions,
  LanguageModelV3Message,
  LanguageModelV3StreamPart,
} from "@ai-sdk/provider";
import { messageOf } from "../../util/index.ts";
import { ModelError } from "./errors.ts";

export type ScriptedReply = string | { text?: string; calls?: { tool: string; input?: object }[] };

export interface ScriptedRequest {
  /** The agent's first message, which holds its task. */
  task: string;
  /** How many replies it has given before. */
  step: number;
  /** What it has been told since its last reply: messages and tool results. */
  news: string;
  /** The names of the tools that it may call. */
  tools: string[];
}

export type Script = readonly ScriptedReply[] | ((request: ScriptedRequest) => ScriptedReply | Promise<ScriptedReply>);

export interface ScriptedModel extends LanguageModelV3 {
  readonly requests: readonly ScriptedRequest[];
}

/** A list is played in order, whichever agent asks. An agent fails if the list runs out or the function throws. */
export function scriptedModel(script: Script): ScriptedModel {
  const requests: ScriptedRequest[] = [];

  async function replyTo(request: ScriptedRequest): Promise<ScriptedReply> {
    const index = requests.push(request) - 1;
    try {
      const reply = typeof script === "function" ? await script(request) : script[index];
      if (reply === undefined) throw new Error(`it has no reply for request ${index + 1}`);
      return reply;
    } catch (error) {
      throw new ModelError("invalid", `the script failed: ${messageOf(error)}`);
    }
  }

  return {
    specificationVersion: "v3",
    provider: "scripted",
    modelId: "model",
    supportedUrls: {},
    requests,
    doGenerate: () => Promise.reject(new Error("The scripted model only streams.")),
    async doStream(options) {
      const parts = partsOf(await replyTo(describe(options)), options);
      const stream = new ReadableStream<LanguageModelV3StreamPart>({
        start(controller) {
          for (const part of parts) controller.enqueue(part);
          controller.close();
        },
      });
      return { stream };
    },
  };
}

function describe({ prompt, tools = [], toolChoice }: LanguageModelV3CallOptions): ScriptedRequest {
  const talk = prompt.filter(({ role }) => role !== "system");
  const unanswered = talk.slice(talk.findLastIndex(({ role }) => role === "assistant") + 1);
  return {
    task: talk.slice(0, 1).flatMap(textsOf).join("\n"),
    step: talk.filter(({ role }) => role === "assistant").length,
    news: unanswered.flatMap(textsOf).join("\n"),
    tools: toolChoice?.type === "none" ? [] : tools.map(({ name }) => name),
  };
}

function textsOf({ content }: LanguageModelV3Message): string[] {
  if (typeof content === "string") return [content];
  return content.flatMap((part) => {
    if (part.type === "tool-result" && "value" in part.output) return String(part.output.value);
    return part.type === "text" ? part.text : [];
  });
}

function partsOf(reply: ScriptedReply, { prompt, tools }: LanguageModelV3CallOptions): LanguageModelV3StreamPart[] {
  const { text = "", calls = [] } = typeof reply === "string" ? { text: reply } : reply;
  const tokensIn = (value: unknown) => Math.ceil(JSON.stringify(value).length / 4);
  const [input, output] = [tokensIn([prompt, tools]), tokensIn(reply)];
  return [
    { type: "text-delta", id: "text", delta: text },
    ...calls.map(
      ({ tool, input = {} }) =>
        ({ type: "tool-call", toolCallId: "", toolName: tool, input: JSON.stringify(input) }) as const,
    ),
    {
      type: "finish",
      finishReason: { unified: calls.length > 0 ? "tool-calls" : "stop", raw: undefined },
      usage: {
        inputTokens: { total: input, noCache: input, cacheRead: 0, cacheWrite: 0 },
        outputTokens: { total: output, text: output, reasoning: 0 },
      },
    },
  ];
}
