// The services behind a compatible endpoint that have ways of their own. A model's id tells which one it is.
import type { Body, Dialect } from "./chat.ts";
import { newId } from "./encoding.ts";
import { Decline, declined, Refusal, recast, textOf } from "./rules.ts";
import type { HttpError, ServerOptions } from "./types.ts";

type Vendor = ServerOptions["vendor"];

const MISTRAL_FIELDS: Record<string, string[]> = {
  body: `model messages stream stream_options tools tool_choice parallel_tool_calls max_tokens temperature top_p stop n
    random_seed response_format presence_penalty frequency_penalty reasoning_effort prompt_mode prompt_cache_key
    safe_prompt metadata prediction`.split(/\s+/),
  system: ["role", "content"],
  user: ["role", "content"],
  assistant: ["role", "content", "tool_calls", "prefix"],
  tool: ["role", "content", "tool_call_id", "name"],
};

function vendorOf(model: string): Vendor {
  if (/^(mi|mini|magi|dev|code)stral/.test(model)) return "mistral";
  return model.startsWith("deepseek") ? "deepseek" : undefined;
}

export function checkVendor(body: Body, hidden: Vendor) {
  const checks = { mistral: checkMistral, deepseek: checkDeepSeek };
  const named = vendorOf(body.model);
  if (body.model.startsWith("kimi-k")) checkKimi(body);
  if (named) checks[named](body);
  else if (hidden) recast(() => checks[hidden](body), declined);
}

export function quirksOf(model: string, hidden: Vendor): Partial<Dialect> {
  if ((vendorOf(model) ?? hidden) !== "mistral") return {};
  return { reasoningAs: "parts", sendsUsageUnasked: true, newCallId: () => newId("").slice(0, 9) };
}

export function overflowOf(model: string, tokens: number): HttpError | undefined {
  if (model.startsWith("grok")) {
    const error = `This model's maximum prompt length is ${tokens - 1} but the request contains ${tokens} tokens.`;
    return { status: 400, body: { code: "Client specified an invalid argument", error } };
  }
  if (!model.startsWith("kimi")) return undefined;
  const message = `Invalid request: Your request exceeded model token limit: ${tokens - 1} (requested: ${tokens})`;
  return { status: 400, body: { error: { message, type: "invalid_request_error" } } };
}

function checkMistral(body: Body) {
  // Mistral's errors have no `error` around them, and the `message` of a 422 is an object.
  const error = (status: number, type: string, message: unknown) => ({
    status,
    body: { object: "error", message, type, param: null, code: null },
  });
  function insist(condition: unknown, type: string, message: string) {
    if (!condition) throw new Refusal(message, error(400, type, message));
  }
  function checkFields(fields: object, kind: string, path: (string | number)[]) {
    const extra = Object.keys(fields).find((key) => !MISTRAL_FIELDS[kind]?.includes(key));
    if (!extra) return;
    const detail = [{ type: "extra_forbidden", loc: [...path, extra], msg: "Extra inputs are not permitted" }];
    throw new Refusal(`${extra}: Extra inputs are not permitted`, error(422, "invalid_request_error", { detail }));
  }

  checkFields(body, "body", ["body"]);
  for (const [index, message] of body.messages.entries()) {
    const { role, content, tool_calls = [] } = message;
    checkFields(message, role, ["body", "messages", index, role]);
    insist(
      role !== "user" || body.messages[index - 1]?.role !== "tool",
      "invalid_request_message_order",
      "Unexpected role 'user' after role 'tool'",
    );
    insist(
      role !== "assistant" || textOf(content) || tool_calls.length > 0,
      "invalid_request_assistant_message",
      "Assistant message must have either content or tool_calls, but not none.",
    );
    for (const { id } of tool_calls) {
      insist(
        /^[a-zA-Z0-9]{9}$/.test(id),
        "invalid_function_call",
        `Tool call id was ${id} but must be a-z, A-Z, 0-9, with a length of 9.`,
      );
    }
  }
  insist(
    body.messages.at(-1)?.role !== "assistant",
    "invalid_request_message_order",
    "Expected last role User or Tool (or Assistant with prefix True) for serving but got assistant",
  );
}

/** Unlike DeepSeek, it takes an empty field for a missing one. */
function checkKimi({ messages }: Body) {
  const index = messages.findIndex(({ tool_calls, reasoning_content }) => tool_calls?.length && !reasoning_content);
  if (index < 0) return;
  throw new Refusal(
    `thinking is enabled but reasoning_content is missing in assistant tool call message at index ${index}`,
  );
}

function checkDeepSeek({ messages, response_format }: Body) {
  if (response_format?.type === "json_schema") throw new Decline("This response_format type is unavailable now");
  if (messages.some(({ tool_calls, reasoning_content }) => tool_calls?.length && reasoning_content == null)) {
    throw new Refusal("The `reasoning_content` in the thinking mode must be passed back to the API.");
  }
}
