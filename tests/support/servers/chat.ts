// Chat Completions, as far as the servers that speak it agree.
import { data, halves, newId, paced, withNote } from "./encoding.ts";
import {
  API_KEY,
  declined,
  demand,
  isPlainObjectSchema,
  parseObject,
  recast,
  type Schema,
  TOOL_NAME,
  textOf,
} from "./rules.ts";
import { checkOpenaiFormat, type NamedSchema } from "./schema-rules.ts";
import type { Answer, Entry, Format, ModelRequest, ServerOptions, Stream } from "./types.ts";

export interface Message {
  role: string;
  content?: string | { text?: string }[] | null;
  tool_calls?: { id: string; function: { name: string; arguments: string } }[];
  tool_call_id?: string;
  reasoning_content?: string | null;
  reasoning_details?: { text?: string; signature?: string }[];
}

export interface Body {
  model: string;
  stream?: boolean;
  stream_options?: { include_usage?: boolean };
  messages: Message[];
  tools?: { function: { name: string; parameters?: Schema } }[];
  tool_choice?: unknown;
  reasoning_effort?: string;
  response_format?: { type?: string; json_schema?: NamedSchema };
  max_tokens?: number;
  max_completion_tokens?: number;
}

export interface Dialect
  extends Pick<Format<Body>, "invalid" | "faults" | "native">,
    Pick<ServerOptions, "reasoningAs" | "omitsFinishReason"> {
  needsKey: boolean;
  /** Rules on top of the common ones. */
  check(body: Body): void;
  reasoningDeltas(text: string, callIds: string[]): object[];
  /** The fields of the chunk that ends a stream which failed. */
  failure: object;
  comment?: string;
  /** Each call comes in one piece, at index 0. */
  sendsWholeCalls?: boolean;
  sendsUsageUnasked?: boolean;
  newCallId?(): string;
  /** Where the stream differs for one model. */
  forModel?(model: string): Partial<Dialect>;
}

const DONE = "data: [DONE]\n\n";
const SPEAKERS: Record<string, Entry["from"]> = { user: "user", tool: "tool", assistant: "assistant" };

export const choice = (delta: object, finish_reason: string | null = null) => ({
  choices: [{ index: 0, delta, finish_reason }],
});

export function chat(dialect: Dialect): Format<Body> {
  return {
    base: "/v1",
    route: /^\/v1\/chat\/completions$/,
    isAuthorized: (headers) => !dialect.needsKey || headers.authorization === `Bearer ${API_KEY}`,
    read: ({ model, messages, tools = [] }) => ({
      model,
      system: messages.flatMap(({ role, content }) => (role === "system" ? textOf(content) : [])).join("\n"),
      tools: tools.map((tool) => tool.function.name),
      entries: messages.flatMap(({ role, content }) => {
        const from = SPEAKERS[role];
        return from ? { from, text: textOf(content) } : [];
      }),
    }),
    check({ body }) {
      demand(body.stream, "This server only streams");
      checkTools(body);
      checkMessages(body);
      dialect.check(body);
      // OpenAI's rules are the strictest, and a client cannot know whether this server has them.
      const { type, json_schema: format = {} } = body.response_format ?? {};
      if (type === "json_schema") recast(() => checkOpenaiFormat(format), declined);
    },
    invalid: dialect.invalid,
    faults: dialect.faults,
    native: dialect.native,
    stream: (request, answer) => stream({ ...dialect, ...dialect.forModel?.(request.model) }, request, answer),
  };
}

function checkTools({ tools = [] }: Body) {
  demand(tools.length <= 128, "Invalid 'tools': array too long. Expected at most 128.");
  for (const [index, { function: tool }] of tools.entries()) {
    demand(TOOL_NAME.test(tool.name ?? ""), `Invalid 'tools[${index}].function.name': string does not match pattern.`);
    demand(
      !tool.parameters || isPlainObjectSchema(tool.parameters),
      `Invalid schema for function '${tool.name}': schema must have type 'object' and no union at the top level.`,
    );
  }
}

function checkMessages({ messages }: Body) {
  demand(messages.length > 0, "Invalid 'messages': empty array.");
  const open = new Set<string>();
  const demandAllAnswered = () =>
    demand(open.size === 0, `'tool_calls' must be followed by tool messages responding to each id: ${[...open]}`);

  for (const [index, { role, content, tool_calls = [], tool_call_id = "" }] of messages.entries()) {
    demand(role === "system" || SPEAKERS[role], `Invalid value for 'messages[${index}].role': '${role}'.`);
    demand(content != null || tool_calls.length > 0, `'messages[${index}]' must have 'content' or 'tool_calls'.`);
    if (role !== "tool") demandAllAnswered();
    else demand(open.delete(tool_call_id), `A 'tool' message must be a response to a preceding call: ${tool_call_id}`);

    for (const { id, function: call } of tool_calls) {
      demand(id && id.length <= 40, `Invalid 'messages[${index}].tool_calls.id': expected 1 to 40 characters.`);
      demand(!open.has(id), `Invalid 'messages[${index}].tool_calls': duplicate id ${id}.`);
      // Servers parse the arguments to fill in the model's chat template.
      demand(typeof call.arguments === "string" && parseObject(call.arguments), "invalid tool call arguments");
      open.add(id);
    }
  }
  demandAllAnswered();
}

/** Tags are cut in two, as a client must expect them to be. */
function reasoningInContent(form: NonNullable<Dialect["reasoningAs"]>, reasoning: string) {
  if (form === "parts")
    return halves(reasoning).map((text) => [{ type: "thinking", thinking: [{ type: "text", text }] }]);
  return [...(form === "tags" ? ["<th", "ink>\n"] : []), ...halves(reasoning), "\n</th", "ink>\n\n"];
}

function stream(dialect: Dialect, { body, model, usage }: ModelRequest<Body>, answer: Answer): Stream {
  const { reasoning, refusal, atLimit } = answer;
  const { reasoningAs, newCallId = () => newId("call_") } = dialect;
  const calls = answer.calls.map((call) => ({ ...call, id: call.id ?? newCallId() }));
  const header = { id: newId("chatcmpl-"), object: "chat.completion.chunk", created: Math.floor(Date.now() / 1000) };
  const chunk = (fields: object) => data({ ...header, model, ...fields });
  const add = (delta: object) => chunk(choice(delta));
  const comments = dialect.comment ? [`: ${dialect.comment}\n\n`] : [];

  return {
    *opening() {
      yield* comments;
      yield add({ role: "assistant", content: "" });
      const callIds = calls.map(({ id }) => id);
      if (reasoning !== undefined) {
        if (reasoningAs) yield* reasoningInContent(reasoningAs, reasoning).map((content) => add({ content }));
        else yield* dialect.reasoningDeltas(reasoning, callIds).map(add);
      }
      if (refusal !== undefined) yield* halves(refusal).map((piece) => add({ content: null, refusal: piece }));
      yield* paced(withNote(answer), (text) =>
        add({ content: reasoningAs === "parts" ? [{ type: "text", text }] : text }),
      );
    },
    *calls() {
      yield* comments;
      for (const [index, { id, name, json }] of calls.entries()) {
        if (dialect.sendsWholeCalls) {
          yield add({ tool_calls: [{ index: 0, id, type: "function", function: { name, arguments: json } }] });
          continue;
        }
        yield add({ tool_calls: [{ index, id, type: "function", function: { name, arguments: "" } }] });
        yield* halves(json).map((piece) => add({ tool_calls: [{ index, function: { arguments: piece } }] }));
      }
    },
    *finish() {
      const natural = calls.length > 0 ? "tool_calls" : "stop";
      yield chunk(choice({}, dialect.omitsFinishReason ? null : atLimit ? "length" : natural));
      if (dialect.sendsUsageUnasked || body.stream_options?.include_usage) {
        const { input, output } = usage;
        const counted = { prompt_tokens: input, completion_tokens: output, total_tokens: input + output };
        yield chunk({ choices: [], usage: counted });
      }
      yield DONE;
    },
    overload: () => [chunk(dialect.failure)],
  };
}
