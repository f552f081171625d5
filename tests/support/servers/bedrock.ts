// Amazon Bedrock's ConverseStream API.
import { anthropic } from "./anthropic.ts";
import { type Block, check as checkClaude, leadingBlocks } from "./anthropic-rules.ts";
import { frame, isSigned } from "./aws.ts";
import { asClaude, type Body, check, isClaude } from "./bedrock-rules.ts";
import { halves, newId, paced, withNote } from "./encoding.ts";
import { API_KEY, recast } from "./rules.ts";
import type { Answer, Format, ModelRequest, ServerOptions, Stream } from "./types.ts";

const ROUTE = /^\/model\/([^/]+)\/converse-stream$/;
const UNAVAILABLE = "Bedrock is unable to process your request.";

/** An error's kind is only in a header. */
const error = (status: number, type: string, message: string) => ({
  status,
  headers: { "x-amzn-errortype": `${type}:http://internal.amazon.com/coral/com.amazon.bedrock/` },
  body: { message },
});
const invalid = (message: string) => error(400, "ValidationException", message);

export function bedrock(options: ServerOptions): Format<Body> {
  const claude = anthropic(options);
  return {
    base: "",
    route: ROUTE,
    contentType: "application/vnd.amazon.eventstream",
    keepsRefusing: true,
    isAuthorized: (headers, path, raw) => headers.authorization === `Bearer ${API_KEY}` || isSigned(headers, path, raw),
    read: (body, path) => claude.read(asClaude(body, decodeURIComponent(ROUTE.exec(path)?.[1] ?? "")), path),
    check({ body, model }) {
      check(body, model);
      if (!isClaude(model)) return;
      recast(
        () => checkClaude(asClaude(body, model), body.additionalModelRequestFields?.anthropic_beta, options),
        (refusal) => Object.assign(refusal, { message: `The model returned the following errors: ${refusal.message}` }),
      );
    },
    invalid,
    faults: () => ({
      "bad-key": error(403, "UnrecognizedClientException", "The security token included in the request is invalid."),
      "no-credit": error(429, "ThrottlingException", "Too many tokens per day, please wait before trying again."),
      "unknown-model": invalid("The provided model identifier is invalid."),
      "rate-limit": error(429, "ThrottlingException", "Too many requests, please wait before trying again."),
      overload: error(503, "ServiceUnavailableException", UNAVAILABLE),
      "server-error": error(
        500,
        "InternalServerException",
        "The system encountered an unexpected error during processing.",
      ),
      overflow: invalid("The model returned the following errors: Input is too long for requested model."),
    }),
    cache: (request) => claude.cache({ ...request, body: asClaude(request.body, request.model) }),
    stream,
  };
}

function stream({ body, model, usage }: ModelRequest<Body>, answer: Answer): Stream {
  const { reasoning, calls, atLimit, refusal } = answer;
  // Other models do not sign their reasoning.
  const unsigned: Block[] = reasoning ? [{ thinking: reasoning }] : [];
  const leading = isClaude(model) ? leadingBlocks(asClaude(body, model), answer) : unsigned;
  const deltas = isClaude(model) ? answer.deltas : withNote(answer);
  let contentBlockIndex = 0;
  const event = (type: string, fields: object) => frame("event", type, fields);
  const add = (delta: object) => event("contentBlockDelta", { contentBlockIndex, delta });
  const stop = () => event("contentBlockStop", { contentBlockIndex: contentBlockIndex++ });

  return {
    *opening() {
      yield event("messageStart", { role: "assistant" });
      // Only a call has a start event.
      for (const { text, thinking, signature } of leading) {
        if (text !== undefined) yield add({ text });
        if (thinking) yield* halves(thinking).map((piece) => add({ reasoningContent: { text: piece } }));
        if (signature) yield add({ reasoningContent: { signature } });
        yield stop();
      }
      yield* paced(deltas, (text) => add({ text }));
    },
    *calls() {
      if (deltas.length > 0) yield stop();
      for (const { id: toolUseId = newId("tooluse_"), name, json } of calls) {
        yield event("contentBlockStart", { contentBlockIndex, start: { toolUse: { toolUseId, name } } });
        yield* (json === "{}" ? [""] : halves(json)).map((input) => add({ toolUse: { input } }));
        yield stop();
      }
    },
    *finish() {
      const natural = calls.length > 0 ? "tool_use" : "end_turn";
      const stopReason = refusal === undefined ? natural : "content_filtered";
      yield event("messageStop", { stopReason: atLimit ? "max_tokens" : stopReason });
      const counted = {
        inputTokens: usage.input - usage.cacheRead - usage.cacheWrite,
        cacheReadInputTokens: usage.cacheRead,
        cacheWriteInputTokens: usage.cacheWrite,
        outputTokens: usage.output,
        totalTokens: usage.input + usage.output,
      };
      yield event("metadata", { usage: counted, metrics: { latencyMs: 1 } });
    },
    overload: () => [frame("exception", "serviceUnavailableException", { message: UNAVAILABLE })],
  };
}
