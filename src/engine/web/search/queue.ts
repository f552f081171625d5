// The one line in which all of a session's searches wait for their turn.

import { setTimeout as sleep } from "node:timers/promises";
import { unlessAborted } from "../../../util/index.ts";

export class Queue {
  #last: Promise<unknown> = Promise.resolve();
  #nextAt = 0;
  #shut?: { until: number; error: (leftMs: number) => Error };

  /** Resolves when a request may start. The next may start `gapMs` later. */
  turn(gapMs: number, signal: AbortSignal): Promise<void> {
    const turn = this.#last.then(async () => {
      for (this.#check(signal); this.#nextAt > Date.now(); this.#check(signal))
        await sleep(this.#nextAt - Date.now(), undefined, { signal });
      this.holdFor(gapMs);
    });
    this.#last = turn.catch(() => {});
    return unlessAborted(turn, signal);
  }

  holdFor(ms: number): void {
    this.#nextAt = Math.max(this.#nextAt, Date.now() + ms);
  }

  /** For a wait too long to sit out: until it is over, every turn fails at once. */
  shutFor(ms: number, error: (leftMs: number) => Error): void {
    this.#shut = { until: Date.now() + ms, error };
  }

  #check(signal: AbortSignal): void {
    signal.throwIfAborted();
    if (this.#shut && this.#shut.until > Date.now()) throw this.#shut.error(this.#shut.until - Date.now());
  }
}
