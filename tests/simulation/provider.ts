// A model that takes its time, charges for what it is sent, and goes wrong in the ways that real ones do.
import type { LanguageModelV3, LanguageModelV3CallOptions, LanguageModelV3Message } from "@ai-sdk/provider";
import type { Author } from "./author.ts";
import { type Fault, type Reply, type Request, TAKEOVER } from "./history.ts";
import type { World } from "./world.ts";

const FAULTS: Record<Exclude<Fault, "outage">, number> = {
  "rate limit": 4,
  overload: 2,
  "server error": 2,
  "empty reply": 3,
  stall: 1,
  "bad key": 1,
};
const STATUSES: Partial<Record<Fault, number>> = {
  "rate limit": 429,
  overload: 529,
  "server error": 500,
  outage: 502,
  "bad key": 401,
};
const OUTPUT_TOKENS = 50;
/** More than the engine reckons with. Its estimates are then never too low, so a budget must hold exactly. */
const CHARACTERS_OF_A_TOKEN = 4;

/** Each opening gets its own, as a new process would, and so a new limiter. */
export function providerFor(world: World, author: Author): LanguageModelV3 {
  const { random, clock } = world;
  return {
    specificationVersion: "v3",
    provider: "simulated",
    modelId: "model",
    supportedUrls: {},
    doGenerate: () => Promise.reject(new Error("The simulated model only streams.")),
    async doStream(options) {
      const { abortSignal: signal, tools = [], toolChoice } = options;
      signal?.throwIfAborted();
      if (world.isDown) await clock.sleep(Infinity, signal);
      const isOut = clock.now < world.outageUntil;
      // With no compaction here, only a test of the connection comes without tools.
      if (tools.length === 0) {
        world.observe({ type: "probed", isAnswered: !isOut });
        if (isOut) throw Object.assign(new Error("refused"), { statusCode: STATUSES.outage });
        return streamOf({ label: "OK", calls: [] }, { tokens: OUTPUT_TOKENS + 1 });
      }
      const request = world.observe(requestOf(world, options));
      const { agent } = request;
      signal?.addEventListener("abort", () => world.observe({ type: "abandoned", agent, request }));

      const mishap = !world.isCalm && random.chance(world.faultRate) ? random.weighted(FAULTS) : undefined;
      const fault = isOut ? "outage" : mishap;
      await clock.sleep(random.pick([1, 50, 50, random.between(1, 2000)]), signal);
      if (!fault) {
        const usable = toolChoice?.type === "none" ? [] : tools.map(({ name }) => name);
        const reply = author.reply(agent, usable, request.replies.length === 0);
        world.observe({ type: "answered", agent, request, reply });
        return streamOf(reply, request);
      }
      const namesTime = fault === "rate limit" || (fault === "outage" && random.chance(0.2));
      const retryAfterMs = namesTime ? 1000 * random.between(1, 8) : undefined;
      world.observe({ type: "faulted", agent, request, fault, retryAfterMs });
      if (fault === "empty reply") return streamOf({ label: "", calls: [] }, request);
      if (fault === "stall") await clock.sleep(Infinity, signal);
      const responseHeaders = retryAfterMs ? { "retry-after": String(retryAfterMs / 1000) } : {};
      throw Object.assign(new Error("refused"), { statusCode: STATUSES[fault], responseHeaders });
    },
  };
}

function requestOf(world: World, { prompt: messages, tools }: LanguageModelV3CallOptions): Request {
  const [system, ...talk] = messages.map(textOf);
  const prompt = talk.join("\n");
  const replies = messages.flatMap((message) => (message.role === "assistant" ? textOf(message).split("\n", 1) : []));
  const size = system.length + prompt.length + JSON.stringify(tools).length;
  const tokens = Math.floor(size / CHARACTERS_OF_A_TOKEN) + OUTPUT_TOKENS;
  return { type: "request", agent: senderOf(world, prompt), prompt, replies, tokens };
}

function textOf({ content }: LanguageModelV3Message): string {
  if (typeof content === "string") return content;
  const texts = content.map((part) => {
    if (part.type === "tool-call") return JSON.stringify(part.input);
    if (part.type === "tool-result") return "value" in part.output ? part.output.value : "";
    return "text" in part ? part.text : "";
  });
  return texts.join("\n");
}

/** A sub-agent or item is known by the name in its task, and a main agent by whom it took over from. */
function senderOf({ history }: World, prompt: string): string {
  const name = /@@(\w+) Do your part\.$/m.exec(prompt)?.[1];
  const predecessor = [...prompt.matchAll(TAKEOVER)].at(-1)?.[1];
  for (const entry of history) {
    if (entry.type === "agent_created" && !predecessor && entry.name === name) return entry.agent;
    const isTask = entry.type === "letter_queued" && entry.letter.kind === "task";
    if (isTask && !predecessor && entry.letter.text.includes(`@@${name} `)) return entry.agent;
    if (entry.type === "agent_backgrounded" && entry.ref === predecessor) return entry.successor;
  }
  return "an unknown agent";
}

function streamOf({ label, calls }: Reply, { tokens }: Pick<Request, "tokens">) {
  const parts = [
    { type: "text-delta", id: "text", delta: label },
    ...calls.map(({ id, tool, input }) => ({
      type: "tool-call",
      toolCallId: id,
      toolName: tool,
      input: JSON.stringify(input),
    })),
    {
      type: "finish",
      finishReason: { unified: calls.length > 0 ? "tool-calls" : "stop" },
      usage: { inputTokens: { total: tokens - OUTPUT_TOKENS }, outputTokens: { total: OUTPUT_TOKENS } },
    },
  ];
  return { stream: ReadableStream.from(parts) };
}
