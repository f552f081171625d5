// OpenAI's Responses API.
import { automaticCache } from "./cache.ts";
import { event, halves, newId, paced, retryAfter, seal, tokensIn } from "./encoding.ts";
import {
  type Body,
  check,
  checkAccount,
  checkOptions,
  error,
  type Issued,
  type Item,
  itemsOf,
} from "./openai-rules.ts";
import { API_KEY, declined, isObject, recast, textOf, versionOf } from "./rules.ts";
import type { Answer, Entry, Format, ModelRequest, ServerOptions, Stream } from "./types.ts";

const OVERLOADED = "Our servers are currently overloaded. Please try again later.";

const invalid = (message: string, code: string | null = null, status = 400) =>
  error(status, "invalid_request_error", code, message);
const isSystem = ({ role }: Item) => role === "system" || role === "developer";

function entryOf(item: Item): Entry {
  if (item.type === "function_call_output") return { from: "tool", text: textOf(item.output) };
  return { from: item.role === "user" ? "user" : "assistant", text: textOf(item.content) };
}

export function openai(options: ServerOptions): Format<Body> {
  const issued: Issued = new Map();
  const lookUp = automaticCache(128);
  return {
    base: "/v1",
    route: /^\/v1\/responses$/,
    isAuthorized: (headers) => headers.authorization === `Bearer ${API_KEY}`,
    read(body) {
      const items = itemsOf(body, issued);
      const system = [body.instructions, ...items.filter(isSystem).map((item) => textOf(item.content))];
      return {
        model: body.model,
        system: system.filter(Boolean).join("\n"),
        tools: (body.tools ?? []).map((tool) => tool.name),
        entries: items.filter((item) => !isSystem(item)).map(entryOf),
      };
    },
    check(request) {
      const { body } = request;
      const model = options.deployments?.[body.model];
      // A deployment's name does not tell what its model supports.
      if (model) recast(() => checkOptions({ ...body, model }), declined);
      else checkOptions(body);
      check(body, issued);
      checkAccount(request, options);
    },
    invalid,
    faults: ({ model, retryAfterSeconds: seconds }) => ({
      "bad-key": invalid("Incorrect API key provided.", "invalid_api_key", 401),
      "no-credit": error(429, "insufficient_quota", "insufficient_quota", "You exceeded your current quota."),
      "unknown-model": invalid(`The model \`${model}\` does not exist.`, "model_not_found", 404),
      "rate-limit": {
        ...error(429, "requests", "rate_limit_exceeded", `Rate limit reached for ${model} on requests per min.`),
        headers: seconds === undefined ? {} : { ...retryAfter(seconds), "retry-after-ms": String(seconds * 1000) },
      },
      overload: error(503, "service_unavailable_error", "server_is_overloaded", OVERLOADED),
      "server-error": error(500, "server_error", null, "The server had an error while processing your request."),
      overflow: invalid("Your input exceeds the context window of this model.", "context_length_exceeded"),
    }),
    cache({ body, model }) {
      const parts = [body.input]
        .flat()
        .flatMap((item): unknown => (isObject(item) && item.role === "user" ? item.content : item));
      const marked = parts.findLastIndex((part) => isObject(part) && part.prompt_cache_breakpoint);
      // In explicit mode nothing after the last breakpoint is cached.
      const isExplicit = body.prompt_cache_options?.mode === "explicit";
      const pieces = [body.tools, body.instructions, ...(isExplicit ? parts.slice(0, marked + 1) : parts)];
      const use = lookUp(`${model} ${body.prompt_cache_key}`, pieces, 1024);
      // Older models neither report nor charge for writes.
      return versionOf(options.deployments?.[model] ?? model) >= 5.6 ? use : { ...use, written: 0 };
    },
    stream: (request, answer) => stream(request, answer, issued),
  };
}

function stream({ body, model, usage }: ModelRequest<Body>, answer: Answer, issued: Issued): Stream {
  const { reasoning, note, refusal, deltas, calls, atLimit } = answer;
  const output: Item[] = [];
  const response = { id: newId("resp_"), object: "response", created_at: Math.floor(Date.now() / 1000), model, output };
  const newMessage = (phase?: string) => ({ type: "message", id: newId("msg_"), role: "assistant", phase });
  const message = newMessage(note && (calls.length > 0 ? "commentary" : "final_answer"));
  let sequence = 0;

  const emit = (type: string, fields: object) => event(`response.${type}`, { sequence_number: sequence++, ...fields });
  const about = ({ id }: Item, type: string, fields: object) =>
    emit(type, { item_id: id, output_index: output.length, ...fields });
  const added = (item: Item) => emit("output_item.added", { output_index: output.length, item });
  function done(item: Item) {
    const reasoningId = output.find(({ type }) => type === "reasoning")?.id;
    issued.set(item.id ?? "", { item, isStored: body.store !== false, reasoningId });
    return emit("output_item.done", { output_index: output.push(item) - 1, item });
  }

  function* think(text: string) {
    const item = { type: "reasoning", id: newId("rs_"), summary: [] };
    const part = { type: "summary_text", text };
    yield added(item);
    if (text) {
      yield about(item, "reasoning_summary_part.added", { summary_index: 0, part: { ...part, text: "" } });
      yield about(item, "reasoning_summary_text.delta", { summary_index: 0, delta: text });
      yield about(item, "reasoning_summary_part.done", { summary_index: 0, part });
    }
    const encrypted_content = body.include?.includes("reasoning.encrypted_content") ? seal({ id: item.id }) : undefined;
    yield done({ ...item, summary: text ? [part] : [], encrypted_content });
  }

  function* say(item: Item, type: "output_text" | "refusal", text: string) {
    const whole = type === "refusal" ? { refusal: text } : { text };
    yield added({ ...item, status: "in_progress", content: [] });
    yield* halves(text).map((delta) => about(item, `${type}.delta`, { content_index: 0, delta }));
    yield about(item, `${type}.done`, { content_index: 0, ...whole });
    yield done({ ...item, status: "completed", content: [{ type, ...whole }] });
  }

  return {
    *opening() {
      yield emit("created", { response: { ...response, status: "in_progress" } });
      if (reasoning !== undefined) yield* think(body.reasoning?.summary ? reasoning : "");
      if (note) yield* say(newMessage("commentary"), "output_text", note);
      if (refusal !== undefined) yield* say(newMessage(), "refusal", refusal);
      if (deltas.length > 0) yield added({ ...message, status: "in_progress", content: [] });
      yield* paced(deltas, (delta) => about(message, "output_text.delta", { content_index: 0, delta }));
    },
    *calls() {
      const status = atLimit ? "incomplete" : "completed";
      if (deltas.length > 0) {
        const text = deltas.join("");
        yield about(message, "output_text.done", { content_index: 0, text });
        yield done({ ...message, status, content: [{ type: "output_text", text }] });
      }
      for (const { id: call_id = newId("call_"), name, json } of calls) {
        const item = { type: "function_call", id: newId("fc_"), call_id, name };
        yield added({ ...item, status: "in_progress", arguments: "" });
        yield* halves(json).map((delta) => about(item, "function_call_arguments.delta", { delta }));
        yield about(item, "function_call_arguments.done", { arguments: json });
        yield done({ ...item, status, arguments: json });
      }
    },
    *finish() {
      const status = atLimit ? "incomplete" : "completed";
      const counted = {
        input_tokens: usage.input,
        input_tokens_details: { cached_tokens: usage.cacheRead, cache_write_tokens: usage.cacheWrite },
        output_tokens: usage.output,
        output_tokens_details: { reasoning_tokens: tokensIn(reasoning ?? "") },
        total_tokens: usage.input + usage.output,
      };
      const incomplete_details = atLimit ? { reason: "max_output_tokens" } : null;
      yield emit(status, { response: { ...response, status, incomplete_details, usage: counted } });
    },
    *overload() {
      const error = { code: "server_is_overloaded", message: OVERLOADED };
      yield emit("failed", { response: { ...response, status: "failed", error } });
    },
  };
}
