// The shape of a Converse request, what Bedrock refuses in one, and what it passes on to Claude.
import type { Block, Body as ClaudeBody } from "./anthropic-rules.ts";
import { demand, isObject, type Schema, TOOL_NAME } from "./rules.ts";

interface Content {
  text?: string;
  json?: unknown;
  toolUse?: { toolUseId: string; name: string; input: unknown };
  toolResult?: { toolUseId: string; content: Content[]; status?: string };
  reasoningContent?: { reasoningText?: { text: string; signature?: string }; redactedContent?: string };
  toolSpec?: { name: string; description?: string; inputSchema?: { json?: Schema } };
  cachePoint?: object;
}

export interface Body {
  system?: Content[];
  messages: { role: string; content: Content[] }[];
  toolConfig?: { tools?: Content[]; toolChoice?: object };
  inferenceConfig?: { maxTokens?: number; temperature?: number; topP?: number };
  additionalModelRequestFields?: Partial<ClaudeBody> & { anthropic_beta?: string[] };
}

const CALL_ID = /^[a-zA-Z0-9_.:-]{1,64}$/;
const DEFAULT_MAX_TOKENS = 4096;

export const isClaude = (model: string) => model.includes("anthropic.");

export function check(body: Body, model: string) {
  const { system = [], messages, toolConfig } = body;
  demand(
    !model.startsWith("anthropic.") || model.startsWith("anthropic.claude-3"),
    `Invocation of model ID ${model} with on-demand throughput isn’t supported. Retry your request with the ID or ARN of an inference profile that contains this model.`,
  );
  demand(messages[0]?.role === "user", "A conversation must start with a user message.");
  const blocks = messages.flatMap(({ content }) => content);
  demand(
    toolConfig || !blocks.some((block) => block.toolUse || block.toolResult),
    "The toolConfig field must be defined when using toolUse and toolResult content blocks.",
  );
  const all = [...(toolConfig?.tools ?? []), ...system, ...blocks];
  for (const block of all) {
    demand(Object.keys(block).length === 1, `A block can only set one of the following keys: ${Object.keys(block)}.`);
  }
  demand(
    isClaude(model) || model.includes("amazon.nova") || !all.some((block) => block.cachePoint),
    "You invoked an unsupported model or your request did not allow prompt caching.",
  );
  if (toolConfig) checkTools(toolConfig);
  checkContent(body);
  checkCalls(body);
}

function checkTools({ tools = [], toolChoice = { auto: {} } }: NonNullable<Body["toolConfig"]>) {
  const failed = (path: string, rule: string) =>
    `1 validation error detected: Value at 'toolConfig.${path}' failed to satisfy constraint: Member must ${rule}`;
  const nonEmpty = "have length greater than or equal to 1";
  demand(tools.length > 0, failed("tools", nonEmpty));
  demand(
    ["auto", "any", "tool"].includes(Object.keys(toolChoice).join()),
    "The value at toolConfig.toolChoice must set one of the following keys: auto, any, tool.",
  );
  for (const { name, description } of tools.flatMap((tool) => tool.toolSpec ?? [])) {
    demand(
      TOOL_NAME.test(name ?? ""),
      failed("tools.toolSpec.name", "satisfy regular expression pattern: [a-zA-Z0-9_-]+"),
    );
    demand(description !== "", failed("tools.toolSpec.description", nonEmpty));
  }
}

function checkContent({ messages }: Body) {
  for (const [index, { role, content }] of messages.entries()) {
    demand(role === "user" || role === "assistant", "Member must satisfy enum value set: [user, assistant]");
    demand(content.length > 0, `The content field in the Message object at messages.${index} is empty.`);
    for (const [at, { text, toolUse, toolResult, cachePoint }] of content.entries()) {
      const path = `messages.${index}.content.${at}`;
      demand(text !== "", `The text field in the ContentBlock object at ${path} is blank.`);
      demand(!cachePoint || at > 0, "There is nothing available to cache. Please remove the invalid cache point.");
      demand(
        !cachePoint || !content[at - 1]?.reasoningContent,
        "Cache point cannot be inserted after reasoning block.",
      );
      demand(!toolUse || isObject(toolUse.input), `The format of the value at ${path}.toolUse.input is invalid.`);
      demand(
        !toolUse || CALL_ID.test(toolUse.toolUseId),
        `Value at '${path}.toolUse.toolUseId' failed to satisfy constraint`,
      );
      demand(!toolUse || TOOL_NAME.test(toolUse.name), `Value at '${path}.toolUse.name' failed to satisfy constraint`);
      demand(
        toolResult?.status !== "error" || toolResult.content.length > 0,
        `The content field at ${path}.toolResult cannot be empty when status value is error.`,
      );
    }
  }
}

function checkCalls({ messages }: Body) {
  for (const [index, { content }] of messages.entries()) {
    const asked = messages[index - 1]?.content.flatMap((block) => block.toolUse?.toolUseId ?? []) ?? [];
    const answered = content.flatMap((block) => block.toolResult?.toolUseId ?? []);
    const open = asked.filter((id) => !answered.includes(id));
    demand(open.length === 0, `Expected toolResult blocks at messages.${index}.content for the following Ids: ${open}`);
    demand(
      answered.length <= asked.length,
      `The number of toolResult blocks at messages.${index}.content exceeds the number of toolUse blocks of previous turn.`,
    );
  }
}

/** A cache point becomes a mark on what precedes it. */
const marked = <To>(list: Content[] = [], convert: (content: Content) => To) =>
  list.flatMap((content, at) =>
    content.cachePoint ? [] : { ...convert(content), cache_control: list[at + 1]?.cachePoint },
  );

function blockOf({ text, toolUse, toolResult, reasoningContent }: Content): Block {
  if (toolUse) return { type: "tool_use", id: toolUse.toolUseId, input: toolUse.input };
  if (toolResult) {
    const content = toolResult.content.map((part) => part.text ?? JSON.stringify(part.json)).join("\n");
    return { type: "tool_result", tool_use_id: toolResult.toolUseId, content };
  }
  if (!reasoningContent) return { type: text === undefined ? "image" : "text", text };
  const { reasoningText, redactedContent } = reasoningContent;
  return { type: "thinking", thinking: reasoningText?.text, signature: reasoningText?.signature ?? redactedContent };
}

export function asClaude(body: Body, model: string): ClaudeBody {
  const { toolConfig, inferenceConfig: { maxTokens = DEFAULT_MAX_TOKENS, temperature, topP } = {} } = body;
  return {
    model,
    stream: true,
    max_tokens: maxTokens,
    temperature,
    top_p: topP,
    tools: marked(toolConfig?.tools, ({ toolSpec }) => ({
      ...toolSpec,
      name: toolSpec?.name ?? "",
      input_schema: toolSpec?.inputSchema?.json,
    })),
    tool_choice: { type: Object.keys(toolConfig?.toolChoice ?? {}).join() },
    system: marked(body.system, blockOf),
    messages: body.messages.map(({ role, content }) => ({ role, content: marked(content, blockOf) })),
    ...body.additionalModelRequestFields,
  };
}
