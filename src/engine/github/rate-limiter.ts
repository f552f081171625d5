// The fleet's one queue to GitHub: a few requests at a time, and none while a rate limit lasts.
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { HttpResponse } from "./http.ts";

const MAX_IN_FLIGHT = 4;
const MINUTE = 60_000;
const MAX_WAIT_MS = MINUTE + 5000;

export class RateLimiter {
  /** No request is sent before this time. */
  until = 0;
  readonly #slots = pLimit(MAX_IN_FLIGHT);

  get isWaitShort(): boolean {
    return this.until - Date.now() <= MAX_WAIT_MS;
  }

  /** Undefined, with nothing sent, if the wait would be long. */
  schedule(signal: AbortSignal, send: () => Promise<HttpResponse>): Promise<HttpResponse | undefined> {
    return this.#slots(async () => {
      while (this.until > Date.now()) {
        if (!this.isWaitShort) return undefined;
        await sleep(this.until - Date.now(), undefined, { signal });
      }
      const response = await send();
      this.until = Math.max(this.until, Date.now() + pauseAfter(response));
      return response;
    });
  }
}

const isQuotaUsedUp = ({ headers }: HttpResponse): boolean => headers["x-ratelimit-remaining"] === "0";

export function isRateLimited(response: HttpResponse): boolean {
  const { status, headers, body } = response;
  if (status !== 403) return status === 429;
  return isQuotaUsedUp(response) || "retry-after" in headers || /rate limit/i.test(body.toString());
}

function pauseAfter(response: HttpResponse): number {
  const { headers } = response;
  // The reset is a time on GitHub's clock, which ours may not match.
  const now = Date.parse(headers.date ?? "") || Date.now();
  const untilReset = isQuotaUsedUp(response) ? Number(headers["x-ratelimit-reset"]) * 1000 - now : Number.NaN;
  if (!isRateLimited(response)) return untilReset || 0;
  const asked = [Number(headers["retry-after"]) * 1000, untilReset].find(Number.isFinite);
  return Math.max(asked ?? MINUTE, 1000);
}
