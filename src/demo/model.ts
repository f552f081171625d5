// Gives each agent its next reply from the script, at the pace of a real model.
import { setTimeout as sleep } from "node:timers/promises";
import type { LanguageModelV3, LanguageModelV3Prompt, LanguageModelV3StreamPart } from "@ai-sdk/provider";
import { type ScriptedRequest, scriptedModel } from "../engine/index.ts";
import type { Reply } from "./calls.ts";
import { FeedbackScript } from "./feedback.ts";
import { MainAgentScript } from "./main-agent.ts";
import { PROMPT } from "./project.ts";
import { SUB_AGENTS, subAgentReply } from "./sub-agents.ts";

const WORD_MS = 30;
const SHORT_THOUGHT_MS = 400;
const SCRIPTED_TASKS = [PROMPT, ...SUB_AGENTS.map(({ delegation }) => delegation.task)];
const FROM_THE_RUNTIME = /^(\[Flotilla\]|It is \d{4}-\d\d-\d\d, on )/;
const CANNOT_FOLLOW = "Your message reached me, but I am a script and cannot act on it. A real model would.";

export function demoModel(): LanguageModelV3 {
  const mainAgent = new MainAgentScript();
  const feedback = new FeedbackScript();

  function nextReply(
    { task, step, news, tools }: ScriptedRequest,
    wasAddressed: boolean,
  ): Reply & { thinkMs?: number } {
    const label = feedback.replyTo(task, step);
    if (label) return label;
    // Also from a request to compact, after which they are gone from the conversation.
    mainAgent.noteResults(news);
    if (tools.length === 0) return { text: "This is a scripted demo, and a script cannot sum up a conversation." };
    if (task.includes(PROMPT)) return mainAgent.replyTo(step, news, wasAddressed);
    const script = SUB_AGENTS.find(({ delegation }) => task.includes(delegation.task));
    if (script) return { ...subAgentReply(script, step, news), thinkMs: step > 0 ? script.thinkMs : undefined };
    return { text: "`flotilla setup` connects one." };
  }

  return {
    ...scriptedModel([]),
    modelId: "demo",
    async doStream(options) {
      const { abortSignal: signal, prompt } = options;
      const { stream } = await scriptedModel(async (request) => {
        const wasAddressed = hasUsersWords(prompt) && request.tools.length > 0;
        const { text, calls, thinkMs = SHORT_THOUGHT_MS } = nextReply(request, wasAddressed);
        await sleep(wasAddressed ? SHORT_THOUGHT_MS : thinkMs, undefined, { signal });
        return { text: [wasAddressed && CANNOT_FOLLOW, text].filter(Boolean).join("\n\n"), calls };
      }).doStream(options);
      return { stream: stream.pipeThrough(wordByWord(signal)) };
    },
  };
}

/** Whether anything since the last reply comes from neither the script nor the runtime. */
function hasUsersWords(prompt: LanguageModelV3Prompt): boolean {
  return prompt
    .slice(prompt.findLastIndex(({ role }) => role === "assistant") + 1)
    .flatMap((message) => (message.role === "user" ? message.content : []))
    .flatMap((part) => (part.type === "text" ? part.text.split("\n\n") : []))
    .some((paragraph) => !FROM_THE_RUNTIME.test(paragraph) && !SCRIPTED_TASKS.includes(paragraph));
}

const wordByWord = (signal?: AbortSignal) =>
  new TransformStream<LanguageModelV3StreamPart, LanguageModelV3StreamPart>({
    async transform(part, controller) {
      if (part.type !== "text-delta") return controller.enqueue(part);
      for (const delta of part.delta.match(/\S+\s*/g) ?? []) {
        controller.enqueue({ ...part, delta });
        await sleep(WORD_MS, undefined, { signal });
      }
    },
  });
