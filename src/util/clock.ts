// A clock that stands still when the process does, as in a laptop's sleep or after Ctrl+Z. Every timeout runs on it.
// No system clock does that everywhere, so a heartbeat notices the gaps.

const BEAT_MS = 500;
/** A beat that is later than this was not just held up by other work. */
const LONGEST_GAP_MS = 2000;

let users = 0;
let heartbeat: ReturnType<typeof setTimeout> | undefined;
let seenAt = 0;
let skippedMs = 0;

/** How far the system's clock has moved without this one. It is negative after that was set back. */
export function timeSkipped(): number {
  const now = Date.now();
  const gap = now - seenAt;
  if (gap < 0 || (users > 0 && gap > LONGEST_GAP_MS)) skippedMs += gap;
  seenAt = now;
  return skippedMs;
}

/** Only the difference of two readings has a meaning, and only while someone has called `keepTime`. */
export function awakeNow(): number {
  const skipped = timeSkipped();
  return seenAt - skipped;
}

// A browser's timer is a number.
const unref = (timer: unknown): void => Object(timer).unref?.();

function beat(): void {
  timeSkipped();
  heartbeat = setTimeout(beat, BEAT_MS);
  unref(heartbeat);
}

/** Keeps the heartbeat going until the result is called. An idle process has none. */
export function keepTime(): () => void {
  if (users === 0) beat();
  users += 1;
  let isKept = true;
  return () => {
    if (isKept && --users === 0) clearTimeout(heartbeat);
    isKept = false;
  };
}

/** Calls `expire` once the process has been running for that long. */
export class Timeout {
  readonly #ms: number;
  readonly #expire: () => void;
  readonly #stopKeepingTime = keepTime();
  #startedAt = awakeNow();
  #holds = 0;
  #heldAt = 0;
  #isWeak = false;
  #timer: ReturnType<typeof setTimeout>;

  constructor(ms: number, expire: () => void) {
    this.#ms = ms;
    this.#expire = expire;
    this.#timer = setTimeout(() => this.#check(), Math.max(0, ms));
  }

  restart(): void {
    this.#startedAt = awakeNow();
  }

  /** No time counts until the result is called. Several holds may overlap. */
  hold(): () => void {
    if (this.#holds++ === 0) this.#heldAt = awakeNow();
    return () => {
      if (--this.#holds === 0) this.#startedAt += awakeNow() - this.#heldAt;
    };
  }

  /** It does not keep the process alive. */
  unref(): this {
    this.#isWeak = true;
    unref(this.#timer);
    return this;
  }

  clear(): void {
    clearTimeout(this.#timer);
    this.#stopKeepingTime();
  }

  #check(): void {
    const left = this.#holds > 0 ? BEAT_MS : this.#startedAt + this.#ms - awakeNow();
    if (left > 0) {
      this.#timer = setTimeout(() => this.#check(), left);
      if (this.#isWeak) unref(this.#timer);
      return;
    }
    this.clear();
    this.#expire();
  }
}

/** Stops waiting for the work, which itself goes on. */
export function unlessAborted<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    signal.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
    if (signal.aborted) abort();
  });
}

/**
 * Gives the work a signal that also fires when the time is up, and then fails with `late`.
 * Not `AbortSignal.timeout`: on Node 20, one inside `any` can be collected, and then never fires.
 */
export async function withinTime<Result>(
  { ms, late, signal }: { ms: number; late: Error; signal: AbortSignal },
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  signal.throwIfAborted();
  const clock = new AbortController();
  const timeout = new Timeout(ms, () => clock.abort(late));
  const either = AbortSignal.any([signal, clock.signal]);
  try {
    return await unlessAborted(work(either), either);
  } finally {
    timeout.clear();
  }
}
