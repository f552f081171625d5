// The fleet's one queue to GitHub: a few requests at a time, and none while a rate limit lasts.
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { Answer } from "./http.ts";

const MOST_IN_FLIGHT = 4;
const MINUTE = 60_000;
const LONGEST_WAIT_MS = MINUTE + 5000;

export class Pace {
  /** No request is sent before this time. */
  until = 0;
  readonly #slots = pLimit(MOST_IN_FLIGHT);

  get isWaitShort(): boolean {
    return this.until - Date.now() <= LONGEST_WAIT_MS;
  }

  /** Undefined, with nothing sent, if the wait would be long. */
  inTurn(signal: AbortSignal, send: () => Promise<Answer>): Promise<Answer | undefined> {
    return this.#slots(async () => {
      while (this.until > Date.now()) {
        if (!this.isWaitShort) return undefined;
        await sleep(this.until - Date.now(), undefined, { signal });
      }
      const answer = await send();
      this.until = Math.max(this.until, Date.now() + pauseAfter(answer));
      return answer;
    });
  }
}

const isSpent = ({ headers }: Answer): boolean => headers["x-ratelimit-remaining"] === "0";

export function isRateLimited(answer: Answer): boolean {
  const { status, headers, body } = answer;
  if (status !== 403) return status === 429;
  return isSpent(answer) || "retry-after" in headers || /rate limit/i.test(body.toString());
}

function pauseAfter(answer: Answer): number {
  const { headers } = answer;
  // The reset is a time on GitHub's clock, which ours may not match.
  const now = Date.parse(headers.date ?? "") || Date.now();
  const untilReset = isSpent(answer) ? Number(headers["x-ratelimit-reset"]) * 1000 - now : Number.NaN;
  if (!isRateLimited(answer)) return untilReset || 0;
  const asked = [Number(headers["retry-after"]) * 1000, untilReset].find(Number.isFinite);
  return Math.max(asked ?? MINUTE, 1000);
}
