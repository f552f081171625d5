// Paces every request to one model. A refusal cools all of them down and lowers the number in flight.

export interface Permit {
  /** Each frees the permit. Only the first call counts. */
  succeeded(): void;
  refused(retryAfterMs?: number): void;
  release(): void;
}

interface Waiter {
  urgent: boolean;
  grant(permit: Permit): void;
}

const FIRST_BACKOFF_MS = 1000;
const LONGEST_BACKOFF_MS = 15_000;
const WORTH_ANNOUNCING_MS = 1000;
const SHORTEST_COOL_DOWN_MS = 100;
const FORGETS_AFTER_MS = 60_000;
/** Rounds of successes before one more request is let in, and how that grows when the extra one is refused. */
const PATIENCE = { first: 2, factor: 16, most: 32 };

export class Limiter {
  readonly #most: number;
  readonly #waiters: Waiter[] = [];
  #limit: number;
  #inFlight = 0;
  #coolUntil = 0;
  #timer?: NodeJS.Timeout;
  /** Counts cool-downs, to tell a new refusal from the echo of a request sent before the last one. */
  #epoch = 0;
  #strikes = 0;
  #successes = 0;
  #patience = PATIENCE.first;
  #probing = false;
  /** The end of the cool-down, as waiters last heard it. */
  #announced?: number;
  readonly #listeners: ((nothing: undefined) => void)[] = [];

  constructor(maxRequests: number = Infinity) {
    this.#most = maxRequests;
    this.#limit = maxRequests;
  }

  /** When the cool-down ends, if there is one. */
  get coolingUntil(): number | undefined {
    return this.#coolUntil > Date.now() ? this.#coolUntil : undefined;
  }

  /** Cool-downs since the last success. */
  get strikes(): number {
    return this.#strikes;
  }

  /** Resolves when a cool-down begins, ends or is drawn out. */
  coolDownChanged(): Promise<undefined> {
    return new Promise((resolve) => this.#listeners.push(resolve));
  }

  tryAcquire(): Permit | undefined {
    return this.#waiters.length === 0 && this.#hasRoom() ? this.#permit() : undefined;
  }

  /** Urgent requests go first, and each group in order of arrival. */
  acquire(urgent: boolean, signal: AbortSignal): Promise<Permit> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const leave = () => {
        this.#waiters.splice(this.#waiters.indexOf(waiter), 1);
        this.#admit();
        reject(signal.reason);
      };
      const waiter: Waiter = {
        urgent,
        grant(permit) {
          signal.removeEventListener("abort", leave);
          resolve(permit);
        },
      };
      signal.addEventListener("abort", leave, { once: true });
      const place = urgent ? this.#waiters.findLastIndex((other) => other.urgent) + 1 : this.#waiters.length;
      this.#waiters.splice(place, 0, waiter);
      this.#admit();
    });
  }

  #hasRoom(): boolean {
    return this.#inFlight < this.#limit && !this.coolingUntil;
  }

  #admit(): void {
    clearTimeout(this.#timer);
    while (this.#waiters.length > 0 && this.#hasRoom()) this.#waiters.shift()?.grant(this.#permit());
    const until = this.coolingUntil;
    if (Math.abs((until ?? 0) - (this.#announced ?? 0)) > WORTH_ANNOUNCING_MS || this.#waiters.length === 0) {
      this.#announced = until;
      for (const tell of this.#listeners.splice(0)) tell(undefined);
    }
    if (this.#waiters.length > 0 && (until || this.#inFlight < this.#limit)) {
      this.#timer = setTimeout(() => this.#admit(), Math.max(1, this.#coolUntil - Date.now()));
    }
  }

  #permit(): Permit {
    const epoch = this.#epoch;
    let held = true;
    this.#inFlight += 1;
    const free = (learn?: () => void) => {
      if (!held) return;
      held = false;
      this.#inFlight -= 1;
      learn?.();
      this.#admit();
    };
    return {
      succeeded: () => free(() => this.#creepUp()),
      refused: (retryAfterMs) => free(() => this.#coolDown(epoch, retryAfterMs)),
      release: () => free(),
    };
  }

  #coolDown(epoch: number, retryAfterMs?: number): void {
    if (epoch === this.#epoch) {
      this.#epoch += 1;
      this.#strikes = Date.now() - this.#coolUntil > FORGETS_AFTER_MS ? 1 : this.#strikes + 1;
      if (this.#probing) this.#patience = Math.min(PATIENCE.most, this.#patience * PATIENCE.factor);
      this.#probing = false;
    }
    const backoff = Math.min(LONGEST_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** Math.max(0, this.#strikes - 1));
    this.#coolUntil = Math.max(this.#coolUntil, Date.now() + Math.max(SHORTEST_COOL_DOWN_MS, retryAfterMs ?? backoff));
    // What is still in flight is what the server was willing to take.
    this.#limit = Math.max(1, Math.min(this.#limit, this.#inFlight));
    this.#successes = 0;
  }

  #creepUp(): void {
    this.#strikes = 0;
    this.#successes += 1;
    if (this.#limit >= this.#most || this.#successes < this.#limit * this.#patience) return;
    if (this.#probing) this.#patience = PATIENCE.first;
    this.#probing = true;
    this.#limit += 1;
    this.#successes = 0;
  }
}
