// Sorts every provider's failures into a few classes, once, so that nothing else reads error text.

import type { IncomingHttpHeaders } from "node:http";
import { messageOf, oneLine, systemCodeOf } from "../../protocol/index.ts";
import { retryAfterMsIn } from "../network/index.ts";

/** A `bad-reply` is empty or cut off. */
export type ErrorClass = "credential" | "credit" | "rate-limit" | "overflow" | "transient" | "bad-reply" | "invalid";

export class ModelError extends Error {
  override readonly name = "ModelError";
  readonly class: ErrorClass;
  readonly retryAfterMs?: number;
  /** The context window, where an overflow error states it. */
  readonly contextWindow?: number;

  constructor(errorClass: ErrorClass, message: string, details: Details = {}) {
    super(message);
    this.class = errorClass;
    this.retryAfterMs = details.retryAfterMs;
    this.contextWindow = details.contextWindow;
  }
}

type Details = Pick<ModelError, "retryAfterMs" | "contextWindow">;

/** Finds the key by its start, because a long message is cut and the key with it. */
export const redact = (text: string, key = ""): string =>
  key.length < 8 ? text : text.replace(/[!-~]+/g, (word) => (word.includes(key.slice(0, 8)) ? "[the key]" : word));

interface Failure {
  /** Absent for an error inside a stream. */
  status?: number;
  headers?: IncomingHttpHeaders;
  /** The response body, or the stream's error as JSON. */
  body: string;
}

const CREDENTIAL = /API key not valid|API_KEY_INVALID|invalid_api_key|authentication_error/i;
const CREDIT =
  /insufficient_quota|credit_balance_exhausted|credit balance is too low|spend_limit_(exceeded|reached)|billing_error|specified API usage limits|PerDay|limit: 0\b/i;
const OVERFLOW =
  /prompt is too long|exceeds the context window|context_length_exceeded|exceeds the maximum number of tokens|maximum context length|exceed_context_size|exceeds the available context|(greater|longer) than the context length|exceed context limit/i;
const WINDOW = /(?:> |maximum context length is |"n_ctx":\s*|context size \(|tokens allowed \()(\d{4,})/;
// The last is llama.cpp when its parallel requests together fill the context: fewer at once is the cure.
const CROWDED = /overloaded|rate_limit|slow_down|RESOURCE_EXHAUSTED|server busy|Context size has been exceeded/i;
const UNKNOWN_MODEL = /model_not_found|not a valid model|model.{0,80}(not found|does not exist)/i;

export function classify({ status: httpStatus, headers = {}, body }: Failure): ModelError {
  const status = httpStatus ?? Number(/"code":\s*(\d{3})\b/.exec(body)?.[1] ?? 0);
  const detail = `${httpStatus ? `HTTP ${httpStatus}: ` : ""}${oneLine(messageIn(body), 400) || "no details"}`;
  const error = (errorClass: ErrorClass, cause: string, details?: Details) =>
    new ModelError(errorClass, `${cause} (${detail})`, details);
  const retryAfterMs = retryDelay(headers, body);

  if (status >= 300 && status < 400)
    return error("invalid", `the server redirects to ${oneLine(headers.location ?? "elsewhere")}; check the baseUrl`);
  if (status === 401 || CREDENTIAL.test(body)) return error("credential", "the API key was refused");
  if (CREDIT.test(body) || (status === 402 && retryAfterMs === undefined)) {
    return error("credit", "the account has no credit or quota left");
  }
  if (status === 413 || OVERFLOW.test(body)) {
    const contextWindow = Number(WINDOW.exec(body)?.[1]) || undefined;
    return error("overflow", "the request does not fit the context window", { contextWindow });
  }
  if ([402, 429, 503, 529].includes(status) || CROWDED.test(body)) {
    const cause = status === 429 || /rate.limit/i.test(body) ? "rate limit reached" : "the server is overloaded";
    return error("rate-limit", cause, { retryAfterMs });
  }
  if (status === 404 || UNKNOWN_MODEL.test(body))
    return error("invalid", "the model was not found; check its id and the baseUrl");
  if (status === 403) return error("credential", "the API key may not do this");
  if (status >= 500 || [0, 408, 409].includes(status)) return error("transient", "the server failed");
  return error("invalid", "the request was refused");
}

export function connectionError(cause: unknown, url: string): ModelError {
  const what = systemCodeOf(cause) ?? messageOf(cause);
  return new ModelError(
    "transient",
    `the connection to ${new URL(url).origin} failed (${what}), so the server may be down`,
  );
}

function messageIn(body: string): string {
  try {
    const parsed = [JSON.parse(body)].flat()[0];
    const error = parsed.response?.error ?? parsed.error ?? parsed;
    return typeof error === "string" ? error : String(error.message ?? body);
  } catch {
    return /<title>(.*?)</is.exec(body)?.[1] ?? body;
  }
}

function retryDelay(headers: IncomingHttpHeaders, body: string): number | undefined {
  const candidates = [
    Number(headers["retry-after-ms"] || undefined),
    retryAfterMsIn(headers) ?? Number.NaN,
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1]) * 1000,
  ];
  return candidates.find((ms) => ms >= 0);
}
