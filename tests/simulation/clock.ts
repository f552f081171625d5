interface Timer {
  due: number;
  fire(): void;
}

const realSetImmediate = setImmediate;
const START = Date.UTC(2030, 0, 1);
const LONGEST_RUN_MS = 24 * 3_600_000;
const MAX_TIMERS = 200_000;

/** Time moves only when nothing is left to run, and then straight to the next timer. */
export class Clock {
  now = START;
  readonly #timers = new Set<Timer>();

  setTimeout(fire: () => void, ms = 0) {
    const timer = {
      due: 0,
      fire,
      unref: () => timer,
      refresh: () => {
        timer.due = this.now + Math.max(0, Math.ceil(ms));
        this.#timers.add(timer);
        return timer;
      },
    };
    return timer.refresh();
  }

  clearTimeout(timer: Timer): void {
    this.#timers.delete(timer);
  }

  sleep(ms: number, signal?: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const abort = () => {
        this.clearTimeout(timer);
        reject(signal?.reason);
      };
      const timer = this.setTimeout(() => {
        signal?.removeEventListener("abort", abort);
        resolve();
      }, ms);
      signal?.addEventListener("abort", abort);
    });
  }

  /** After Ctrl+Z timers are overdue. On Linux they wait through a sleep, and they never heed a clock that is set. */
  jump(ms: number, movesTimers: boolean): void {
    this.now += ms;
    if (movesTimers) for (const timer of this.#timers) timer.due += ms;
  }

  /** Resolves with false if the work can never end: no timer is left, or they go on and on. */
  async drive(work: Promise<unknown>): Promise<boolean> {
    let isOver = false;
    const end = () => {
      isOver = true;
    };
    work.then(end, end);
    for (let fired = 0; fired < MAX_TIMERS && this.now < START + LONGEST_RUN_MS; fired++) {
      await new Promise(realSetImmediate);
      if (isOver) return work.then(() => true);
      if (this.#timers.size === 0) break;
      const next = [...this.#timers].reduce((first, timer) => (timer.due < first.due ? timer : first));
      this.#timers.delete(next);
      this.now = Math.max(this.now, next.due);
      next.fire();
    }
    return false;
  }
}
