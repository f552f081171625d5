// The shape of a Messages request, and what Anthropic refuses in one.
import { prefixesOf } from "./cache.ts";
import { digest, seal, unseal } from "./encoding.ts";
import {
  Decline,
  demand,
  firstDuplicate,
  isObject,
  isPlainObjectSchema,
  Refusal,
  type Schema,
  TOOL_NAME,
  versionOf,
} from "./rules.ts";
import { checkClaudeSchema } from "./schema-rules.ts";
import type { Answer, ServerOptions } from "./types.ts";

export interface Block {
  type?: string;
  text?: string;
  id?: string;
  input?: unknown;
  tool_use_id?: string;
  content?: string | Block[];
  thinking?: string;
  signature?: string;
  data?: string;
  cache_control?: object;
}

export interface Body {
  model: string;
  max_tokens?: number;
  stream?: boolean;
  system?: string | Block[];
  messages: { role: string; content: string | Block[] }[];
  tools?: { name: string; input_schema?: Schema; strict?: boolean; cache_control?: object }[];
  tool_choice?: { type: string };
  thinking?: {
    type?: string;
    display?: string;
    budget_tokens?: number;
    block_binding?: { prefix_mismatch_behavior?: string };
  };
  output_config?: { format?: { type?: string; schema?: Schema } };
  temperature?: number;
  top_p?: number;
  top_k?: number;
  cache_control?: object;
}

const CALL_ID = /^[a-zA-Z0-9_-]+$/;
const BINDING_BETA = "thinking-binding-controls";
const UPDATES_BETA = "thinking-display-updates";

const blocksOf = (content: string | Block[] = []): Block[] =>
  typeof content === "string" ? [{ type: "text", text: content }] : content;
const ofType = (type: string, blocks: Block[] = []) => blocks.filter((block) => block.type === type);
const isThinking = (block: Block) => block.type === "thinking" || block.type === "redacted_thinking";
const alwaysThinks = (model: string) => versionOf(model) >= (model.includes("fable") ? 5.1 : 5.5);

/** Neighbouring messages of one role count as one turn. */
export function turnsOf({ messages }: Body) {
  const turns: { role: string; blocks: Block[] }[] = [];
  for (const { role, content } of messages) {
    const last = turns.at(-1);
    if (last?.role === role) last.blocks.push(...blocksOf(content));
    else turns.push({ role, blocks: [...blocksOf(content)] });
  }
  return turns;
}

/** The prompt in the order in which it is cached, and to which thinking is bound. */
export const piecesOf = (body: Body): Block[] => [
  ...(body.tools ?? []),
  ...blocksOf(body.system),
  ...turnsOf(body).flatMap((turn) => turn.blocks),
];

function outputLimit(model: string) {
  const version = versionOf(model);
  if (version === 0 || version >= 4.6) return 128_000;
  if (version < 3.7) return version < 3.5 ? 4096 : 8192;
  return model.includes("opus") && version < 4.5 ? 32_000 : 64_000;
}

/** The blocks ahead of a reply's text and calls, with thinking shown as far as it was asked for, and signed. */
export function leadingBlocks(body: Body, { blocks = [], reasoning, note }: Answer): Block[] {
  const { model, thinking: { type, display = versionOf(model) >= 4.7 ? "omitted" : "summarized" } = {} } = body;
  const scripted = [
    ...blocks,
    ...(reasoning === undefined ? [] : [{ thinking: reasoning }]),
    ...(note ? [{ note }] : []),
  ];
  const signed = (thinking: string, at: number) => {
    const prefix = prefixesOf(piecesOf(body)).at(-1)?.hash ?? "";
    return { type: "thinking", thinking, signature: seal({ text: digest(thinking), prefix, at: String(at) }) };
  };
  return scripted.map((block, at) => {
    if ("text" in block) return { type: "text", text: block.text };
    if ("thinking" in block) return signed(display === "summarized" ? block.thinking : "", at);
    if (!alwaysThinks(model)) return { type: "text", text: block.note };
    return signed(display !== "omitted" || type === "between_tools" ? block.note : "", at);
  });
}

/** Claude's own rules, which hold on every cloud too. */
export function check(body: Body, betas: string | string[] = "", options: ServerOptions = {}) {
  const hasBeta = (name: string) => String(betas).includes(name);
  const { block_binding, display = "omitted" } = body.thinking ?? {};
  demand(body.stream, "This server only streams");
  demand(!block_binding || hasBeta(BINDING_BETA), "thinking.block_binding: Extra inputs are not permitted");
  demand(
    ["summarized", "omitted"].includes(display) || (display === "updates" && hasBeta(UPDATES_BETA)),
    "thinking.adaptive.display: Input should be 'summarized' or 'omitted'",
  );
  checkOptions(body);
  checkOutputLimit(body, options);
  checkOutputFormat(body, options);
  checkTools(body);
  checkContent(body);
  checkCalls(body);
  checkThinking(body);
}

function checkOptions(body: Body) {
  const { model, thinking, max_tokens = 0 } = body;
  const version = versionOf(model);
  demand(Number.isInteger(max_tokens) && max_tokens > 0, "max_tokens: Field required");
  for (const option of ["temperature", "top_p", "top_k"] as const) {
    demand(version < 4.7 || body[option] === undefined, `\`${option}\` is not supported for this model`);
  }
  const refusesThinkingType = {
    enabled: version >= 4.7,
    adaptive: version <= 4.5,
    disabled: alwaysThinks(model),
  }[thinking?.type ?? ""];
  demand(!refusesThinkingType, `"thinking.type.${thinking?.type}" is not supported for this model`);
  if (thinking?.type === "enabled") {
    const budget = thinking.budget_tokens ?? 0;
    demand(budget >= 1024 && budget < max_tokens, "thinking.budget_tokens must be from 1024 to below max_tokens");
  }
  const isForced = ["any", "tool"].includes(body.tool_choice?.type ?? "");
  demand(!(isForced && alwaysThinks(model)), "tool_choice: forced tool use is not supported for this model");
}

function checkOutputLimit({ model, max_tokens = 0 }: Body, { maxOutputTokens }: ServerOptions) {
  const limit = maxOutputTokens ?? outputLimit(model);
  if (max_tokens <= limit) return;
  const message = `max_tokens: ${max_tokens} > ${limit}, which is the maximum allowed number of output tokens for ${model}`;
  throw maxOutputTokens ? new Decline(message) : new Refusal(message);
}

function checkOutputFormat({ model, output_config: { format } = {} }: Body, options: ServerOptions) {
  if (!format) return;
  if (options.lacksStructuredOutput) throw new Decline("output_config.format: Extra inputs are not permitted");
  demand(versionOf(model) === 0 || versionOf(model) >= 4.5, `'${model}' does not support output format.`);
  demand(format.type === "json_schema" && format.schema, "output_config.format.type: Input should be 'json_schema'");
  checkClaudeSchema(format.schema);
}

function checkTools({ tools = [] }: Body) {
  for (const [index, { name, input_schema }] of tools.entries()) {
    demand(TOOL_NAME.test(name ?? ""), `tools.${index}.name: String should match pattern '${TOOL_NAME.source}'`);
    demand(
      isPlainObjectSchema(input_schema),
      `tools.${index}.input_schema: must be an object, without oneOf, allOf, or anyOf at the top level`,
    );
  }
  demand(!firstDuplicate(tools.map((tool) => tool.name)), "tools: Tool names must be unique");
  demand(tools.filter((tool) => tool.strict).length <= 20, "tools: Too many strict tools, the maximum is 20");
}

function checkContent(body: Body) {
  demand(body.messages.length > 0, "messages: at least one message is required");
  for (const [index, { role, content }] of body.messages.entries()) {
    demand(role === "user" || role === "assistant", `messages.${index}: Unexpected role "${role}"`);
    demand(blocksOf(content).length > 0, `messages.${index}: all messages must have non-empty content`);
  }
  demand(
    body.messages.at(-1)?.role === "user" || versionOf(body.model) < 4.6,
    "This model does not support assistant message prefill",
  );
  const blocks = piecesOf(body).flatMap((block) => [block, ...(Array.isArray(block.content) ? block.content : [])]);
  for (const block of ofType("text", blocks)) {
    demand(block.text, "text content blocks must be non-empty");
    demand(block.text.trim(), "text content blocks must contain non-whitespace text");
  }
  const marked = blocks.filter((block) => block.cache_control);
  const marks = marked.length + (body.cache_control ? 1 : 0);
  demand(marks <= 4, `A maximum of 4 blocks with cache_control may be provided. Found ${marks}.`);
  demand(!marked.some(isThinking), "thinking.cache_control: Extra inputs are not permitted");
}

function checkCalls(body: Body) {
  const turns = turnsOf(body);
  const calls = ofType("tool_use", piecesOf(body));
  for (const { id = "", input } of calls) {
    demand(CALL_ID.test(id), `tool_use.id: String should match pattern '${CALL_ID.source}'`);
    demand(isObject(input), "tool_use.input: Input should be a valid dictionary");
  }
  demand(!firstDuplicate(calls.map((call) => call.id)), "`tool_use` ids must be unique");

  for (const [index, { blocks }] of turns.entries()) {
    const asked = ofType("tool_use", turns[index - 1]?.blocks).map((call) => call.id);
    const answered = ofType("tool_result", blocks).map((result) => result.tool_use_id);
    for (const id of answered) {
      demand(asked.includes(id), `messages.${index}: unexpected \`tool_use_id\` found in \`tool_result\`: ${id}`);
    }
    demand(!firstDuplicate(answered), `messages.${index}: each tool_use must have a single result`);

    const made = ofType("tool_use", blocks);
    const leading = turns[index + 1]?.blocks.slice(0, made.length) ?? [];
    for (const { id } of made) {
      demand(
        leading.some((block) => block.tool_use_id === id),
        `messages.${index}: \`tool_use\` ids were found without \`tool_result\` blocks immediately after: ${id}`,
      );
    }
  }
}

function checkThinking(body: Body) {
  const pieces = piecesOf(body);
  const prefixes = prefixesOf(pieces);
  const isBound = alwaysThinks(body.model) && body.thinking?.block_binding?.prefix_mismatch_behavior !== "drop_block";
  for (const [index, { content }] of body.messages.entries()) {
    for (const [at, block] of blocksOf(content).entries()) {
      if (!isThinking(block)) continue;
      const signed = unseal(block.signature ?? block.data);
      const path = `messages.${index}.content.${at}`;
      demand(signed, `${path}: Invalid \`signature\` in \`thinking\` block`);
      demand(
        block.thinking !== undefined && signed.text === digest(block.thinking) && signed.at === String(at),
        `${path}: \`thinking\` or \`redacted_thinking\` blocks in the latest assistant message cannot be modified. These blocks must remain as they were in the original response.`,
      );
      demand(
        !isBound || signed.prefix === prefixes[pieces.indexOf(block) - at - 1]?.hash,
        `${path}: Invalid \`signature\` in \`thinking\` block. The block is bound to a different conversation`,
      );
    }
  }
}
