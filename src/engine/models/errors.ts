// Sorts every provider's failures into a few classes, once, so that nothing else reads error text.

import type { IncomingHttpHeaders } from "node:http";
import { formatCount, oneLine } from "../../text/index.ts";
import { isRecord, jsonIn, messageOf, systemCodeOf } from "../../util/index.ts";
import { retryAfterMsIn } from "../network/index.ts";
import { type Repair, repairFor } from "./repairs.ts";

/** A `bad-reply` is empty or cut off. A `refusal` rejects the conversation's content, and `invalid` the request's form. */
export type ErrorClass =
  "credential" | "credit" | "rate-limit" | "overflow" | "transient" | "bad-reply" | "refusal" | "invalid";

export interface ErrorDetails {
  retryAfterMs?: number;
  /** The most that a request may hold, where an overflow error states it. */
  contextWindow?: number;
  /** That limit is the account's for a minute, and not the model's. */
  isPerMinute?: boolean;
  /** A change with which the request may be accepted. */
  repair?: Repair;
  /** The server refused the request's form, in words that are not recognized. */
  isUnexplained?: boolean;
  /** The request never got to the server, so it cannot be the cause. */
  isUnsent?: boolean;
  /** The model was down or limited for as long as it was waited for. */
  isUnavailable?: boolean;
  /** Lowers the number of attempts that its class would get. */
  mostAttempts?: number;
}

export class ModelError extends Error {
  override readonly name = "ModelError";
  readonly class: ErrorClass;
  readonly details: ErrorDetails;

  constructor(errorClass: ErrorClass, message: string, details: ErrorDetails = {}) {
    super(message);
    this.class = errorClass;
    this.details = details;
  }
}

interface Failure {
  /** Absent for an error inside a stream. */
  status?: number;
  headers?: IncomingHttpHeaders;
  /** The response body, or the stream's error as JSON. */
  body: string;
}

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"), "i");

const CREDENTIAL = anyOf(
  /API key not valid|API_KEY_INVALID|invalid_api_key|authentication_error/,
  // AWS answers 403, as it does for a model that the account may not use.
  /security token included in the request|signature we calculated|API Key is valid|Invalid API Key format/,
);
const CREDIT = anyOf(
  /insufficient_quota|credit_balance_exhausted|credit balance is too low|insufficient balance|billing_error/,
  /spend_limit_(exceeded|reached)|specified API usage limits|PerDay|limit: 0\b/,
  /too many tokens per day|requires billing to be enabled/,
);
const OVERFLOW = anyOf(
  /(prompt|input)( is)? too long|too large for model|reduce the length of the (messages|prompt)/,
  /context[_ ]length[_ ]exceeded|exceed_context_size|context window exceeds|range of input length/,
  /maximum (context|prompt|input) length|exceeds the maximum number of tokens|token count .{0,20}exceeds/,
  /exceed(s|ed)? (the |this )?(available |model'?s? |maximum )*(context|token limit|input length)/,
  /(greater|longer) than the (model's )?context length|configured context size|prompt exceeds max length/,
  /maximum allowed input length|input tokens exceed|input token count is \d+ but|`inputs` tokens \+/,
);
const WINDOW = anyOf(
  /(?<=> |<= |"n_ctx":\s*|\[1, |supports up to )\d{4,}|\d{4,}(?= maximum context length)/,
  /(?<=(context size|tokens allowed|(context|prompt|allowed input) length)( is| of)? \(?|token limit: |limit (is|of) )\d{4,}/,
);
/** No wait helps one request that is larger than a whole minute's allowance. */
const OVER_MINUTE_LIMIT = /Request too large.{0,200}?\b(?:TPM|ITPM)\b.{0,20}?Limit:? (\d+)/is;
// The last is llama.cpp when its parallel requests together fill the context: fewer at once is the cure.
const CONTEXT_CONTENTION =
  /overloaded|rate_limit|slow_down|RESOURCE_EXHAUSTED|server busy|too many requests|too many tokens, please wait|(?<!error )loading model|Context size has been exceeded/i;
const REFUSED = /content_filter|content_policy|invalid_prompt|input was flagged|data_inspection_failed/i;
const UNKNOWN_MODEL =
  /model_not_found|not a valid model|model identifier is invalid|model.{0,80}(not found|does not exist)/i;
const UNSENT = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)(UNREACH|DOWN))$/;

export function classify({ status: httpStatus, headers = {}, body }: Failure): ModelError {
  const status = httpStatus ?? Number(/"code":\s*(\d{3})\b/.exec(body)?.[1] ?? 0);
  const message = messageIn(body);
  const detail = `${httpStatus ? `HTTP ${httpStatus}: ` : ""}${oneLine(message, 400) || "no details"}`;
  const error = (errorClass: ErrorClass, cause: string, details?: ErrorDetails) =>
    new ModelError(errorClass, `${cause} (${detail})`, details);
  const retryAfterMs = retryDelay(headers, body);

  if (status >= 300 && status < 400)
    return error("invalid", `the server redirects to ${oneLine(headers.location ?? "elsewhere")}; check the baseUrl`);
  if (status === 401 || CREDENTIAL.test(body)) return error("credential", "the API key was refused");
  const cap = Number(OVER_MINUTE_LIMIT.exec(message)?.[1]);
  if (cap) {
    const cause = `the request is larger than the ${formatCount(cap)} tokens that the account may send in a minute`;
    return error("overflow", cause, { contextWindow: cap, isPerMinute: true });
  }
  const repair = status === 429 ? undefined : repairFor(message);
  if (CREDIT.test(body) || (status === 402 && retryAfterMs === undefined))
    return error("credit", "the account has no credit or quota left", { repair });
  if (repair) return error("invalid", "the request was refused", { repair });
  if (status === 413 || (status !== 429 && OVERFLOW.test(body))) {
    const figures = `${message} ${body}`.replace(/(?<=\d),(?=\d{3}\b)/g, "");
    const contextWindow = Number(WINDOW.exec(figures)?.[0]) || undefined;
    return error("overflow", "the request does not fit the context window", { contextWindow });
  }
  if ([402, 429, 529].includes(status) || CONTEXT_CONTENTION.test(body)) {
    const cause = status === 429 || /rate.limit/i.test(body) ? "rate limit reached" : "the server is overloaded";
    return error("rate-limit", cause, { retryAfterMs });
  }
  if (status < 500 && REFUSED.test(body)) return error("refusal", "the provider refused to answer");
  if (status === 404 || UNKNOWN_MODEL.test(body))
    return error("invalid", "the model was not found; check its id, the baseUrl and the provider's type");
  if (status === 403) return error("credential", "the API key may not do this");
  if (status >= 500 || [0, 408, 409].includes(status)) return error("transient", "the server failed", { retryAfterMs });
  return error("invalid", "the request was refused", { isUnexplained: true });
}

export function connectionError(cause: unknown, url: string): ModelError {
  const what = systemCodeOf(cause) ?? messageOf(cause);
  const message = `the connection to ${new URL(url).origin} failed (${what}), so the server may be down`;
  return new ModelError("transient", message, { isUnsent: UNSENT.test(what) });
}

/** A cloud's library found no sign-in, or could not renew it. */
export function signInError(cause: unknown, remedy: string): ModelError {
  const why = oneLine(messageOf(cause), 300);
  return /\b(ENOTFOUND|EAI_AGAIN|ECONNRESET|ENETUNREACH)\b/.test(why)
    ? new ModelError("transient", `the sign-in could not be renewed (${why})`, { isUnsent: true })
    : new ModelError("credential", `there is no valid sign-in; ${remedy} (${why})`);
}

function messageIn(body: string): string {
  const [parsed] = [jsonIn(body)].flat();
  if (!isRecord(parsed)) return /<title>(.*?)</is.exec(body)?.[1] ?? body;
  const error = parsed.error ?? parsed;
  if (!isRecord(error)) return String(error);
  // AWS writes it either way.
  const said = error.message ?? error.Message;
  const message = typeof said === "string" ? said : body;
  // OpenRouter's own message is only "Provider returned error".
  const { raw } = isRecord(error.metadata) ? error.metadata : { raw: undefined };
  return raw ? `${message}: ${messageIn(typeof raw === "string" ? raw : JSON.stringify(raw))}` : message;
}

function retryDelay(headers: IncomingHttpHeaders, body: string): number | undefined {
  const candidates = [
    Number(headers["retry-after-ms"] || undefined),
    retryAfterMsIn(headers) ?? Number.NaN,
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1]) * 1000,
  ];
  return candidates.find((ms) => ms >= 0);
}
