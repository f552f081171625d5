// Google's Gemini API.
import { automaticCache } from "./cache.ts";
import { data, newId, paced, seal, tokensIn, withNote } from "./encoding.ts";
import { type Body, check, checkOutputFormat, declarationsOf, type Part } from "./google-rules.ts";
import { API_KEY, isObject, parseObject, textOf, versionOf } from "./rules.ts";
import type { Answer, Entry, Format, ModelRequest, ServerOptions, Stream } from "./types.ts";

const MODEL = /\/models\/([^/:]+):/;

export const error = (code: number, status: string, message: string, details?: object[]) => ({
  status: code,
  body: { error: { code, message, status, details } },
});
const invalid = (message: string, details?: object[]) => error(400, "INVALID_ARGUMENT", message, details);
const detail = (type: string, fields: object) => ({ "@type": `type.googleapis.com/google.rpc.${type}`, ...fields });
const overloaded = error(503, "UNAVAILABLE", "The model is overloaded. Please try again later.");

/** A spent day looks just like a spent minute, wait included, but for the quota's id. */
const exhausted = (period: "Minute" | "Day", seconds?: number) =>
  error(429, "RESOURCE_EXHAUSTED", "You exceeded your current quota, please check your plan and billing details.", [
    detail("QuotaFailure", { violations: [{ quotaId: `GenerateRequestsPer${period}PerProjectPerModel` }] }),
    ...(seconds === undefined ? [] : [detail("RetryInfo", { retryDelay: `${seconds}s` })]),
  ]);

/** A result is any object, so its text is that of its values, less the tool's name that clients repeat there. */
function resultText({ name, response }: NonNullable<Part["functionResponse"]>) {
  return Object.entries(isObject(response) ? response : {})
    .filter(([key, value]) => key !== "name" || value !== name)
    .map(([, value]) => (typeof value === "string" ? value : JSON.stringify(value)))
    .join("\n");
}

export function google(options: ServerOptions): Format<Body> {
  const lookUp = automaticCache(1);
  return {
    base: "/v1beta",
    route: /^\/v1beta\/models\/[^/:]+:streamGenerateContent\?alt=sse$/,
    isAuthorized: (headers) => headers["x-goog-api-key"] === API_KEY,
    read: (body, path) => ({
      model: MODEL.exec(path)?.[1] ?? "",
      system: textOf(body.systemInstruction?.parts),
      tools: declarationsOf(body).map(({ name }) => name),
      entries: body.contents.flatMap(({ role, parts }) =>
        parts.map(({ text = "", functionResponse }): Entry => {
          if (functionResponse) return { from: "tool", text: resultText(functionResponse) };
          return { from: role === "model" ? "assistant" : "user", text };
        }),
      ),
    }),
    check(request) {
      check(request);
      checkOutputFormat(request, options);
    },
    invalid,
    faults: ({ model, tokens, retryAfterSeconds }) => ({
      "bad-key": invalid("API key not valid. Please pass a valid API key.", [
        detail("ErrorInfo", { reason: "API_KEY_INVALID" }),
      ]),
      "no-credit": exhausted("Day", 20),
      "unknown-model": error(404, "NOT_FOUND", `models/${model} is not found for API version v1beta`),
      "rate-limit": exhausted("Minute", retryAfterSeconds),
      overload: overloaded,
      "server-error": error(500, "INTERNAL", "An internal error has occurred."),
      overflow: invalid(
        `The input token count (${tokens}) exceeds the maximum number of tokens allowed (${tokens - 1}).`,
      ),
    }),
    cache({ body, model }) {
      const pieces = [body.systemInstruction, body.tools, ...body.contents];
      return { ...lookUp(model, pieces, versionOf(model) < 3 ? 2048 : 4096), written: 0 };
    },
    stream,
  };
}

function stream({ body, model, usage }: ModelRequest<Body>, answer: Answer): Stream {
  const { reasoning, refusal, calls, atLimit } = answer;
  const deltas = withNote(answer);
  const responseId = newId("");
  const chunk = (parts: Part[], finishReason?: string, counts: object = {}) =>
    data({
      candidates: [{ content: { role: "model", parts }, finishReason, index: 0 }],
      usageMetadata: { promptTokenCount: usage.input, totalTokenCount: usage.input, ...counts },
      modelVersion: model,
      responseId,
    });
  const signature = (on: "call" | "text") =>
    reasoning !== undefined || versionOf(model) >= 3 ? seal({ on, responseId }) : undefined;
  // Arguments travel as an object, so broken JSON cannot be sent: the service drops the calls and says why.
  const isMalformed = calls.some(({ json }) => !parseObject(json));

  if (refusal !== undefined && deltas.length === 0) {
    // A blocked prompt gets no candidate at all.
    const promptFeedback = { blockReason: "PROHIBITED_CONTENT", blockReasonMessage: refusal || undefined };
    const usageMetadata = { promptTokenCount: usage.input, totalTokenCount: usage.input };
    const blocked = data({ promptFeedback, usageMetadata, modelVersion: model, responseId });
    return { opening: () => [blocked], calls: () => [], finish: () => [], overload: () => [] };
  }

  return {
    *opening() {
      if (reasoning && body.generationConfig?.thinkingConfig?.includeThoughts)
        yield chunk([{ text: reasoning, thought: true }]);
      yield* paced(deltas, (text) => chunk([{ text }]));
    },
    *calls() {
      if (isMalformed) return;
      for (const [index, { id, name, json }] of calls.entries()) {
        const thoughtSignature = index === 0 ? signature("call") : undefined;
        yield chunk([{ functionCall: { id, name, args: parseObject(json) }, thoughtSignature }]);
      }
    },
    *finish() {
      const stop = refusal === undefined ? "STOP" : "SAFETY";
      const natural = isMalformed ? "MALFORMED_FUNCTION_CALL" : stop;
      const thoughtSignature = calls.length === 0 ? signature("text") : undefined;
      const thoughts = tokensIn(reasoning ?? "");
      yield chunk([{ text: "", thoughtSignature }], atLimit ? "MAX_TOKENS" : natural, {
        candidatesTokenCount: usage.output - thoughts,
        thoughtsTokenCount: thoughts || undefined,
        cachedContentTokenCount: usage.cacheRead || undefined,
        totalTokenCount: usage.input + usage.output,
      });
    },
    overload: () => [data(overloaded.body)],
  };
}
