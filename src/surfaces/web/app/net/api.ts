// Requests to the web API. Paths are given without the leading /api.
import type { ApiError, ApiErrorCode } from "../../api.ts";
import { lockedOut, token } from "./token.ts";

export class ApiFailure extends Error {
  /** With `offline`, the request may or may not have arrived. */
  readonly code: ApiErrorCode | "offline";

  constructor(code: ApiFailure["code"], message: string) {
    super(message);
    this.code = code;
  }
}

export const failedWith = (error: unknown, code: ApiFailure["code"]): boolean =>
  error instanceof ApiFailure && error.code === code;

function offline(): never {
  throw new ApiFailure("offline", "Flotilla does not answer. Check that flotilla web is still running.");
}

/** Rejects with an `ApiFailure` unless the answer is a 2xx. */
export async function fetchApi(path: string, init: RequestInit = {}): Promise<Response> {
  const headers = { Authorization: `Bearer ${token()}`, "Content-Type": "application/json" };
  // Through its cache, Firefox can hold a request back behind an earlier one for the same stream, as after a reload.
  const response = await fetch(`/api${path}`, { ...init, headers, cache: "no-store" }).catch(offline);
  if (response.ok) return response;
  const { error }: ApiError = await response.json().catch(offline);
  if (error.code === "unauthorized") lockedOut.set(true);
  throw new ApiFailure(error.code, error.message);
}

async function call<Answer>(method: string, path: string, body?: unknown): Promise<Answer> {
  const response = await fetchApi(path, { method, body: JSON.stringify(body) });
  return response.json().catch(offline);
}

export const api = {
  get: <Answer>(path: string): Promise<Answer> => call("GET", path),
  post: <Answer>(path: string, body: unknown = {}): Promise<Answer> => call("POST", path, body),
  put: <Answer>(path: string, body: unknown): Promise<Answer> => call("PUT", path, body),
  patch: <Answer>(path: string, body: unknown): Promise<Answer> => call("PATCH", path, body),
  delete: <Answer>(path: string): Promise<Answer> => call("DELETE", path),
};
