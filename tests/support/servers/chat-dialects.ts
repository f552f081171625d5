// Where OpenRouter, Ollama and a llama.cpp-like server each depart from plain Chat Completions.
import { type Body, chat, choice } from "./chat.ts";
import { checkVendor, overflowOf, quirksOf } from "./chat-vendors.ts";
import { digest, halves, retryAfter, seal, unseal } from "./encoding.ts";
import { Decline, demand, firstDuplicate, Refusal, recast, textOf, versionOf } from "./rules.ts";
import type { ServerOptions } from "./types.ts";

/** What OpenRouter holds against the balance for a request that sets no limit. */
const FULL_OUTPUT = 65_536;
const OLLAMA_TRAINED_CONTEXT = 262_144;

export function openrouter({ affordableTokens = Infinity, ...options }: ServerOptions) {
  const error = (code: number, message: string, metadata = {}) => ({
    status: code,
    body: { error: { code, message, metadata } },
  });
  const passedOn = (code: number, message: string) =>
    error(code, "Provider returned error", { raw: JSON.stringify({ error: { message } }), provider_name: "Upstream" });
  const reasonedCalls = new Set<string>();
  const detail = { type: "reasoning.text", format: "anthropic-claude-v1", index: 0 };

  return chat({
    ...options,
    needsKey: true,
    comment: "OPENROUTER PROCESSING",
    sendsUsageUnasked: true,
    check(body) {
      const requested = body.max_tokens ?? body.max_completion_tokens ?? FULL_OUTPUT;
      if (requested > affordableTokens) {
        const message = `This request requires more credits, or fewer max_tokens. You requested up to ${requested} tokens, but can only afford ${affordableTokens}. To increase, visit https://openrouter.ai/settings/credits and add more credits`;
        throw new Decline(message, error(402, message, { provider_name: null }));
      }
      recast(
        () => {
          if (body.model.startsWith("anthropic/")) checkForClaude(body);
          if (/^(anthropic|google)\//.test(body.model)) checkReasoningDetails(body, reasonedCalls);
        },
        ({ message }) => new Refusal(message, passedOn(400, message)),
      );
    },
    reasoningDeltas(reasoning, callIds) {
      for (const id of callIds) reasonedCalls.add(id);
      return [
        ...halves(reasoning).map((text) => ({ reasoning: text, reasoning_details: [{ ...detail, text }] })),
        { reasoning_details: [{ ...detail, signature: seal({ text: digest(reasoning) }) }] },
      ];
    },
    failure: { ...error(502, "Provider returned error: Overloaded").body, ...choice({ content: "" }, "error") },
    invalid: (message) => error(400, message),
    faults: ({ model, tokens, retryAfterSeconds, upstream }) => ({
      "bad-key": error(401, "No auth credentials found"),
      "no-credit": error(402, "Insufficient credits"),
      "unknown-model": error(400, `${model} is not a valid model ID`),
      "rate-limit": { ...error(429, "Rate limit exceeded"), headers: retryAfter(retryAfterSeconds) },
      overload: error(503, "No provider is available for this model"),
      "server-error": error(502, "Provider returned error"),
      overflow: error(400, `This endpoint's maximum context length is ${tokens - 1} tokens. You requested ${tokens}.`),
      ...(upstream && {
        "rate-limit": { ...passedOn(429, upstream), headers: retryAfter(retryAfterSeconds) },
        overload: passedOn(503, upstream),
        "server-error": passedOn(502, upstream),
        overflow: passedOn(400, upstream),
      }),
    }),
  });
}

/** OpenRouter passes the request on, so the rules of the service behind it still hold. */
function checkForClaude({ model, messages }: Body) {
  const ids = messages.flatMap(({ tool_calls = [] }) => tool_calls.map(({ id }) => id));
  for (const id of ids) demand(/^[\w-]+$/.test(id), `tool_use.id: String should match pattern: ${id}`);
  demand(!firstDuplicate(ids), "`tool_use` ids must be unique");
  for (const { role, content, tool_calls } of messages) {
    const mayBeEmpty = role === "tool" || tool_calls?.length;
    demand(mayBeEmpty || textOf(content).trim(), "text content blocks must contain non-whitespace text");
  }
  demand(
    messages.at(-1)?.role !== "assistant" || versionOf(model) < 4.6,
    "This model does not support assistant message prefill",
  );
}

function checkReasoningDetails({ messages }: Body, reasonedCalls: Set<string>) {
  const lastUserIndex = messages.findLastIndex(({ role }) => role === "user");
  for (const [index, { tool_calls = [], reasoning_details = [] }] of messages.entries()) {
    if (reasoning_details.length === 0) {
      const isNeeded = index > lastUserIndex && tool_calls.some(({ id }) => reasonedCalls.has(id));
      demand(!isNeeded, `messages.${index}: reasoning_details must be sent back with the tool calls`);
      continue;
    }
    // The streamed pieces may come back merged or as they were.
    const text = reasoning_details.map((piece) => piece.text ?? "").join("");
    const signed = unseal(reasoning_details.find((piece) => piece.signature)?.signature);
    demand(signed, `messages.${index}: Invalid \`signature\` in reasoning_details`);
    demand(signed.text === digest(text), `messages.${index}: reasoning_details cannot be modified`);
  }
}

export function ollama({ contextLength = 131_072, ...options }: ServerOptions) {
  const error = (status: number, message: string, type = "api_error") => ({
    status,
    body: { error: { message, type, param: null, code: null } },
  });
  const invalid = (message: string) => error(400, message, "invalid_request_error");
  const loaded = new Set<string>();
  const load = (model: string) => loaded.add(model.includes(":") ? model : `${model}:latest`);

  return chat({
    ...options,
    native(route, { model } = {}) {
      if (route === "GET /api/version") return { version: "0.20.0" };
      if (route === "GET /api/ps") {
        return { models: [...loaded].map((name) => ({ name, model: name, context_length: contextLength })) };
      }
      if (route !== "POST /api/show" && route !== "POST /api/generate") return undefined;
      demand(typeof model === "string" && model, "model is required");
      if (route === "POST /api/show") {
        // This is the most that the model was trained for, not the window that it gets.
        const model_info = { "general.architecture": "qwen3", "qwen3.context_length": OLLAMA_TRAINED_CONTEXT };
        return { capabilities: ["completion", "tools", "thinking"], model_info };
      }
      load(model);
      return { model, response: "", done: true, done_reason: "load" };
    },
    needsKey: false,
    sendsWholeCalls: true,
    check({ model, tool_choice = "auto" }) {
      // The real server cannot obey it, which would go unnoticed if this one let it pass.
      demand(tool_choice === "auto", "tool_choice is not supported");
      load(model);
    },
    reasoningDeltas: (text) => halves(text).map((reasoning) => ({ content: "", reasoning })),
    failure: choice({ role: "assistant", content: "" }),
    invalid,
    faults: ({ model, retryAfterSeconds }) => ({
      "bad-key": error(401, "unauthorized"),
      "no-credit": error(402, "payment required"),
      "unknown-model": error(404, `model '${model}' not found`, "not_found_error"),
      "rate-limit": { ...error(429, "too many requests"), headers: retryAfter(retryAfterSeconds) },
      overload: error(503, "server busy, please try again. maximum pending requests exceeded"),
      "server-error": error(500, "model runner has unexpectedly stopped"),
      overflow: invalid("the prompt is longer than the context length"),
    }),
  });
}

export function compatible({ vendor, ...options }: ServerOptions) {
  const error = (code: number, type: string, message: string, extra?: object) => ({
    status: code,
    body: { error: { code, message, type, ...extra } },
  });
  const overloaded = error(503, "unavailable_error", "The server is overloaded");

  return chat({
    ...options,
    needsKey: true,
    forModel: (model) => quirksOf(model, vendor),
    check(body) {
      const { model, messages, tools, reasoning_effort } = body;
      checkVendor(body, vendor);
      demand(messages.findLastIndex(({ role }) => role === "system") <= 0, "System message must be at the beginning.");
      const reasons = model.startsWith("gpt-") && versionOf(model) >= 5.6 && reasoning_effort !== "none";
      demand(!(reasons && tools?.length), `Function tools with reasoning_effort are not supported for ${model}.`);
    },
    reasoningDeltas: (text) => halves(text).map((reasoning_content) => ({ reasoning_content })),
    failure: overloaded.body,
    invalid: (message) => error(400, "invalid_request_error", message),
    faults: ({ model, tokens, retryAfterSeconds }) => ({
      "bad-key": error(401, "authentication_error", "Invalid API Key"),
      "no-credit": error(429, "insufficient_quota", "You exceeded your current quota."),
      "unknown-model": error(404, "not_found_error", `model '${model}' not found`),
      "rate-limit": { ...error(429, "rate_limit_error", "Too many requests"), headers: retryAfter(retryAfterSeconds) },
      overload: overloaded,
      "server-error": error(500, "server_error", "Internal server error"),
      overflow:
        overflowOf(model, tokens) ??
        error(400, "exceed_context_size_error", "the request exceeds the available context size", {
          n_prompt_tokens: tokens,
          n_ctx: tokens - 1,
        }),
    }),
  });
}
