// Spaces out a session's search requests.

import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { unlessAborted } from "../../../util/index.ts";

export class SearchQueue {
  readonly #oneAtATime = pLimit(1);
  #nextAt = 0;
  #blocked?: { until: number; error: (leftMs: number) => Error };

  /** Resolves when a request may start. The next may start `gapMs` later. */
  turn(gapMs: number, signal: AbortSignal): Promise<void> {
    const turn = this.#oneAtATime(async () => {
      for (this.#check(signal); this.#nextAt > Date.now(); this.#check(signal))
        await sleep(this.#nextAt - Date.now(), undefined, { signal });
      this.holdFor(gapMs);
    });
    return unlessAborted(turn, signal);
  }

  holdFor(ms: number): void {
    this.#nextAt = Math.max(this.#nextAt, Date.now() + ms);
  }

  /** For a cool-down too long to wait for: until it ends, every request fails at once. */
  rejectFor(ms: number, error: (leftMs: number) => Error): void {
    this.#blocked = { until: Date.now() + ms, error };
  }

  #check(signal: AbortSignal): void {
    signal.throwIfAborted();
    if (this.#blocked && this.#blocked.until > Date.now()) throw this.#blocked.error(this.#blocked.until - Date.now());
  }
}
