import type { Context } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { FlotillaError } from "../../../protocol/index.ts";
import type { ApiError, ApiErrorCode } from "../api.ts";

const STATUS: Record<ApiErrorCode, ContentfulStatusCode> = {
  usage: 400,
  unauthorized: 401,
  forbidden: 403,
  "not-found": 404,
  refused: 409,
  "no-model": 409,
  "too-large": 413,
  "key-failed": 422,
  storage: 500,
  internal: 500,
};

/** A failure that the protocol has no code for. */
export class HttpError extends Error {
  readonly code: ApiErrorCode;

  constructor(code: ApiErrorCode, message: string) {
    super(message);
    this.code = code;
  }
}

export const isExpected = (error: unknown): error is HttpError | FlotillaError =>
  error instanceof HttpError || error instanceof FlotillaError;

export const answerWith = (context: Context, { code, message }: ApiError["error"]): Response =>
  context.json({ error: { code, message } } satisfies ApiError, STATUS[code]);
