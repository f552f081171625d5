// Anthropic's Messages API.
import { type Body, check, leadingBlocks, piecesOf, turnsOf } from "./anthropic-rules.ts";
import { type CacheUse, prefixesOf } from "./cache.ts";
import { event, halves, newId, paced, retryAfter } from "./encoding.ts";
import { API_KEY, Decline, demand, textOf, versionOf } from "./rules.ts";
import type { Answer, Entry, Format, ModelRequest, ServerOptions, Stream } from "./types.ts";

const LOOK_BACK_BLOCKS = 20;

const error = (status: number, type: string, message: string) => ({
  status,
  body: { type: "error", error: { type, message }, request_id: newId("req_") },
});
const invalid = (message: string) => error(400, "invalid_request_error", message);

export function anthropic(options: ServerOptions): Format<Body> & Required<Pick<Format<Body>, "cache">> {
  const { bearerToken, workspaceId } = options;
  const cached = new Set<string>();
  return {
    base: "/v1",
    route: /^\/v1\/messages$/,
    keepsRefusing: true,
    isAuthorized: (headers) =>
      bearerToken ? headers.authorization === `Bearer ${bearerToken}` : headers["x-api-key"] === API_KEY,
    read: (body) => ({
      model: body.model,
      system: textOf(body.system),
      tools: (body.tools ?? []).map((tool) => tool.name),
      entries: turnsOf(body).flatMap(({ role, blocks }) =>
        blocks.map((block): Entry => {
          if (block.type === "tool_result") return { from: "tool", text: textOf(block.content) };
          return { from: role === "user" ? "user" : "assistant", text: block.text ?? "" };
        }),
      ),
    }),
    check({ body, headers }) {
      demand(headers["anthropic-version"], "anthropic-version: header is required");
      if (workspaceId) checkWorkspace(headers["anthropic-workspace-id"], workspaceId);
      check(body, headers["anthropic-beta"], options);
    },
    invalid,
    faults: ({ model, tokens, retryAfterSeconds = 1 }) => ({
      "bad-key": error(401, "authentication_error", "invalid x-api-key"),
      "no-credit": error(402, "billing_error", "Your credit balance is too low to access the Anthropic API."),
      "unknown-model": error(404, "not_found_error", `model: ${model}`),
      "rate-limit": {
        ...error(429, "rate_limit_error", "This request would exceed your organization's rate limit."),
        headers: retryAfter(retryAfterSeconds),
      },
      overload: error(529, "overloaded_error", "Overloaded"),
      "server-error": error(500, "api_error", "Internal server error"),
      overflow: invalid(`prompt is too long: ${tokens} tokens > ${tokens - 1} maximum`),
    }),
    cache: ({ body }) => cacheByMarks(body, cached),
    stream,
  };
}

function checkWorkspace(named: unknown, workspaceId: string) {
  if (named === workspaceId) return;
  throw new Decline(
    named === undefined
      ? "anthropic-workspace-id is required when authenticating with an identity-linked API key; send the id of the workspace this request acts in."
      : "anthropic-workspace-id header must be a valid workspace ID.",
  );
}

function minimumCachedTokens(model: string) {
  const version = versionOf(model);
  if (model.includes("haiku")) return 4096;
  if (model.includes("sonnet")) return 1024;
  if (version >= 5) return 512;
  return { 4.5: 4096, 4.6: 4096, 4.7: 2048 }[version] ?? 1024;
}

function cacheByMarks(body: Body, cached: Set<string>): CacheUse {
  const pieces = piecesOf(body);
  const prefixes = prefixesOf(pieces).map(({ hash, tokens }, index) => ({ key: body.model + hash, tokens, index }));
  const marks = prefixes.filter(({ tokens, index }) => {
    const isMarked = pieces[index]?.cache_control || (body.cache_control && index === pieces.length - 1);
    return isMarked && tokens >= minimumCachedTokens(body.model);
  });
  const isReached = (index: number) =>
    marks.some((mark) => index <= mark.index && mark.index - index <= LOOK_BACK_BLOCKS);
  const read = prefixes.findLast(({ key, index }) => cached.has(key) && isReached(index))?.tokens ?? 0;
  return {
    read,
    written: (marks.at(-1)?.tokens ?? 0) - read,
    commit() {
      for (const { key } of marks) cached.add(key);
    },
  };
}

function stream({ body, model, usage }: ModelRequest<Body>, answer: Answer): Stream {
  const { deltas, calls, atLimit, refusal } = answer;
  let index = -1;
  const start = (content_block: object) => event("content_block_start", { index: ++index, content_block });
  const add = (delta: object) => event("content_block_delta", { index, delta });
  const stop = () => event("content_block_stop", { index });
  const usageAt = (output_tokens: number) => ({
    input_tokens: usage.input - usage.cacheRead - usage.cacheWrite,
    cache_read_input_tokens: usage.cacheRead,
    cache_creation_input_tokens: usage.cacheWrite,
    output_tokens,
  });

  return {
    *opening() {
      const message = { id: newId("msg_"), type: "message", role: "assistant", model, content: [], usage: usageAt(1) };
      yield event("message_start", { message });
      yield event("ping");
      for (const { text, thinking, signature } of leadingBlocks(body, answer)) {
        yield start(signature ? { type: "thinking", thinking: "", signature: "" } : { type: "text", text: "" });
        if (text) yield add({ type: "text_delta", text });
        if (thinking) yield* halves(thinking).map((piece) => add({ type: "thinking_delta", thinking: piece }));
        if (signature) yield add({ type: "signature_delta", signature });
        yield stop();
      }
      if (deltas.length > 0) yield start({ type: "text", text: "" });
      yield* paced(deltas, (text) => add({ type: "text_delta", text }));
    },
    *calls() {
      if (deltas.length > 0) yield stop();
      for (const { id = newId("toolu_"), name, json } of calls) {
        yield start({ type: "tool_use", id, name, input: {} });
        // A call with no arguments streams as an empty string.
        const pieces = json === "{}" ? [""] : halves(json);
        yield* pieces.map((partial_json) => add({ type: "input_json_delta", partial_json }));
        yield stop();
      }
    },
    *finish() {
      const natural = calls.length > 0 ? "tool_use" : "end_turn";
      const refused = refusal !== undefined && {
        stop_reason: "refusal",
        stop_details: { type: "refusal", category: "cyber", explanation: refusal },
      };
      const delta = { stop_reason: atLimit ? "max_tokens" : natural, stop_sequence: null, ...refused };
      yield event("message_delta", { delta, usage: usageAt(usage.output) });
      yield event("message_stop");
    },
    overload: () => [event("error", { error: { type: "overloaded_error", message: "Overloaded" } })],
  };
}
