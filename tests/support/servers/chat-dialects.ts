// Where OpenRouter, Ollama and a llama.cpp-like server each depart from plain Chat Completions.
import { type Body, chat, choice } from "./chat.ts";
import { digest, halves, retryAfter, seal, unseal } from "./encoding.ts";
import { demand, firstDuplicate, textOf, versionOf } from "./rules.ts";

export function openrouter() {
  const error = (code: number, message: string) => ({ status: code, body: { error: { code, message, metadata: {} } } });
  const reasonedCalls = new Set<string>();
  const detail = { type: "reasoning.text", format: "anthropic-claude-v1", index: 0 };

  return chat({
    needsKey: true,
    comment: "OPENROUTER PROCESSING",
    sendsUsageUnasked: true,
    check(body) {
      if (body.model.startsWith("anthropic/")) checkForClaude(body);
      if (/^(anthropic|google)\//.test(body.model)) checkReasoningDetails(body, reasonedCalls);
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
    faults: ({ model, tokens, retryAfterSeconds }) => ({
      "bad-key": error(401, "No auth credentials found"),
      "no-credit": error(402, "Insufficient credits"),
      "unknown-model": error(400, `${model} is not a valid model ID`),
      "rate-limit": { ...error(429, "Rate limit exceeded"), headers: retryAfter(retryAfterSeconds) },
      overload: error(503, "No provider is available for this model"),
      "server-error": error(502, "Provider returned error"),
      overflow: error(400, `This endpoint's maximum context length is ${tokens - 1} tokens. You requested ${tokens}.`),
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

export function ollama() {
  const error = (status: number, message: string, type = "api_error") => ({
    status,
    body: { error: { message, type, param: null, code: null } },
  });
  const invalid = (message: string) => error(400, message, "invalid_request_error");

  return chat({
    needsKey: false,
    sendsWholeCalls: true,
    // The real server cannot obey it, which would go unnoticed if this one let it pass.
    check: ({ tool_choice = "auto" }) => demand(tool_choice === "auto", "tool_choice is not supported"),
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

export function compatible() {
  const error = (code: number, type: string, message: string, extra?: object) => ({
    status: code,
    body: { error: { code, message, type, ...extra } },
  });
  const overloaded = error(503, "unavailable_error", "The server is overloaded");

  return chat({
    needsKey: true,
    check({ model, messages, tools, reasoning_effort }) {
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
      overflow: error(400, "exceed_context_size_error", "the request exceeds the available context size", {
        n_prompt_tokens: tokens,
        n_ctx: tokens - 1,
      }),
    }),
  });
}
