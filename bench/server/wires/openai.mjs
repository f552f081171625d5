// OpenAI's Responses API.
import { contentOf, event, opaque } from "./encoding.mjs";

const ENCRYPTED_REASONING_LENGTH = 1000;

export const openai = {
  base: "/v1",
  route: /^\/v1\/responses$/,
  read: ({ model, stream, input }) => ({ model, stream, messages: toChat(input) }),

  *events(reply, request) {
    let sequence = 0;
    for (const [type, fields] of responseEvents(reply, request))
      yield event(`response.${type}`, { sequence_number: sequence++, ...fields });
  },
};

function toChat(input) {
  const messages = [];
  for (const { type, role = "assistant", content, output } of input) {
    if (type === "function_call_output") messages.push({ role: "tool", content: output });
    // One reply is several items: its reasoning, its text and each call.
    else if (role !== "assistant" || messages.at(-1)?.role !== "assistant") messages.push({ role, content });
  }
  return messages;
}

function* responseEvents(reply, { body, messages, promptTokens }) {
  const { texts, calls } = contentOf(reply);
  const response = responseTo(body);
  yield ["created", { response }];
  yield ["in_progress", { response }];

  // A model reasons about a new task, and seldom between the calls of one this plain.
  const isFirstStep = !messages.some(({ role }) => role === "assistant");
  const items = [
    ...(isFirstStep ? [reasoningItem(body)] : []),
    ...(texts.length > 0 ? [messageItem(texts)] : []),
    ...calls.map(callItem),
  ];
  for (const [output_index, { added, events, done }] of items.entries()) {
    yield ["output_item.added", { output_index, item: added }];
    for (const [type, fields] of events) yield [type, { item_id: added.id, output_index, ...fields }];
    yield ["output_item.done", { output_index, item: done }];
  }

  const usage = {
    input_tokens: promptTokens,
    input_tokens_details: { cached_tokens: 0 },
    output_tokens: reply.deltas.length,
    output_tokens_details: { reasoning_tokens: 0 },
    total_tokens: promptTokens + reply.deltas.length,
  };
  yield ["completed", { response: { ...response, status: "completed", output: items.map(({ done }) => done), usage } }];
}

/** The service repeats the request's settings, tools and instructions included, in three events of every reply. */
const responseTo = (body) => ({
  id: `resp_${opaque(50)}`,
  object: "response",
  created_at: Math.floor(Date.now() / 1000),
  status: "in_progress",
  background: false,
  error: null,
  incomplete_details: null,
  instructions: body.instructions ?? null,
  max_output_tokens: body.max_output_tokens ?? null,
  max_tool_calls: null,
  model: body.model,
  output: [],
  parallel_tool_calls: true,
  previous_response_id: null,
  prompt_cache_key: body.prompt_cache_key ?? null,
  prompt_cache_retention: null,
  reasoning: { effort: "medium", summary: null, ...body.reasoning },
  safety_identifier: null,
  service_tier: "auto",
  store: body.store ?? true,
  temperature: 1,
  text: { format: { type: "text" }, verbosity: "medium" },
  tool_choice: body.tool_choice ?? "auto",
  tools: body.tools ?? [],
  top_logprobs: 0,
  top_p: 1,
  truncation: "disabled",
  usage: null,
  user: null,
  metadata: {},
});

/** The service pads each delta to a multiple of 16 characters, to hide its length. */
const padded = (delta) => ({ delta, obfuscation: opaque(16 - (delta.length % 16)) });

function reasoningItem({ include = [] }) {
  const isWanted = include.includes("reasoning.encrypted_content");
  const encrypted_content = isWanted ? opaque(ENCRYPTED_REASONING_LENGTH) : undefined;
  const item = { id: `rs_${opaque(50)}`, type: "reasoning", encrypted_content, summary: [] };
  return { added: item, events: [], done: item };
}

function messageItem(texts) {
  const item = { id: `msg_${opaque(50)}`, type: "message", status: "in_progress", content: [], role: "assistant" };
  const part = { type: "output_text", annotations: [], logprobs: [], text: texts.join("") };
  return {
    added: item,
    events: [
      ["content_part.added", { content_index: 0, part: { ...part, text: "" } }],
      ...texts.map((text) => ["output_text.delta", { content_index: 0, ...padded(text), logprobs: [] }]),
      ["output_text.done", { content_index: 0, text: part.text, logprobs: [] }],
      ["content_part.done", { content_index: 0, part }],
    ],
    done: { ...item, status: "completed", content: [part] },
  };
}

function callItem({ name, arguments: json }) {
  const item = { id: `fc_${opaque(50)}`, type: "function_call", call_id: `call_${opaque(24)}`, name };
  return {
    added: { ...item, status: "in_progress", arguments: "" },
    events: [
      ["function_call_arguments.delta", padded(json)],
      ["function_call_arguments.done", { arguments: json }],
    ],
    done: { ...item, status: "completed", arguments: json },
  };
}
