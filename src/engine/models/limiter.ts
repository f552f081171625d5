// Paces every request to one model. A rate limit cools all of them down and lowers the number in flight.
// In an outage they wait together, and go one at a time until one is answered.
import { awakeNow, timeSkipped } from "../../util/index.ts";

export interface Permit {
  /** It is the one request that tries whether an outage is over. */
  readonly isTrial: boolean;
  /** The model has begun to write. */
  accepted(): void;
  /** Each frees the permit. Only the first call counts. */
  succeeded(): void;
  refused(cause: string, retryAfterMs?: number): void;
  failed(cause: string, retryAfterMs?: number): void;
  release(): void;
}

/** Since the last answer, every request has been refused or has failed. */
export interface Trouble {
  isOutage: boolean;
  cause: string;
  /** By `awakeNow`. */
  since: number;
}

interface Waiter {
  urgent: boolean;
  grant(permit: Permit): void;
}

const FIRST_BACKOFF_MS = { limit: 1000, outage: 500 };
const LONGEST_BACKOFF_MS = 15_000;
const WORTH_ANNOUNCING_MS = 1000;
const SHORTEST_COOL_DOWN_MS = 100;
const FORGETS_AFTER_MS = { strikes: 60_000, trouble: 10 * 60_000 };
/** Rounds of successes before one more request is let in, and how that grows when the extra one is refused. */
const ROUNDS = { first: 2, factor: 16, most: 32 };

export class Limiter {
  readonly #most: number;
  readonly #waiters: Waiter[] = [];
  #limit: number;
  #inFlight = 0;
  /** By `awakeNow`. */
  #coolUntil = -Infinity;
  #timer?: NodeJS.Timeout;
  /** Counts cool-downs, to tell a new refusal from the echo of a request sent before the last one. */
  #epoch = 0;
  #strikes = 0;
  #successes = 0;
  #rounds = ROUNDS.first;
  #wasRaised = false;
  #answers = 0;
  /** By `awakeNow`, as far as the server has asked for it. */
  #askedUntil = -Infinity;
  #trouble?: Trouble;
  #trial?: Permit;
  /** The end of the cool-down, as waiters last heard it. An outage has no known end. */
  #announced = 0;
  readonly #listeners = new Set<() => void>();

  constructor(maxRequests: number = Infinity) {
    this.#most = maxRequests;
    this.#limit = maxRequests;
  }

  /** When the cool-down ends, if there is one. */
  get coolingUntil(): number | undefined {
    return this.#coolUntil > awakeNow() ? this.#coolUntil + timeSkipped() : undefined;
  }

  /** Cool-downs since the last success. */
  get strikes(): number {
    return this.#strikes;
  }

  /** Until it has, a failure is more likely a wrong setting than an outage. */
  get hasAnswered(): boolean {
    return this.#answers > 0;
  }

  /** It rises with every sign that the model is up. */
  get answers(): number {
    return this.#answers;
  }

  /** It has answered in an earlier process. */
  recallAnswer(): void {
    this.#answers ||= 1;
  }

  get trouble(): Readonly<Trouble> | undefined {
    return this.#trouble;
  }

  /** An outage is tried at once, unless the server has named a time. Trouble that has been given up on is waited out anew. */
  tryAgain(timeoutMs: number): void {
    if (!this.#trouble) return;
    if (awakeNow() - this.#trouble.since >= timeoutMs) this.#trouble.since = awakeNow();
    if (this.#trouble.isOutage) this.#coolUntil = Math.max(this.#askedUntil, Math.min(this.#coolUntil, awakeNow()));
    this.#admit();
  }

  /** Calls the listener when a cool-down or an outage begins or ends, or a cool-down is drawn out. */
  onChange(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  tryAcquire(): Permit | undefined {
    return this.#waiters.length === 0 && this.#hasRoom() ? this.#permit() : undefined;
  }

  /** Whether a permit may still be used, after a wait in which trouble may have begun. */
  isValid(permit: Permit): boolean {
    return !this.coolingUntil && (permit.isTrial || !this.#trouble?.isOutage);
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
    return this.#inFlight < this.#limit && !this.coolingUntil && !this.#trial;
  }

  #admit(): void {
    clearTimeout(this.#timer);
    while (this.#waiters.length > 0 && this.#hasRoom()) this.#waiters.shift()?.grant(this.#permit());
    const until = this.coolingUntil;
    const news = this.#trouble?.isOutage ? Number.MAX_SAFE_INTEGER : (until ?? 0);
    if (Math.abs(news - this.#announced) > WORTH_ANNOUNCING_MS || this.#waiters.length === 0) {
      this.#announced = news;
      for (const tell of this.#listeners) tell();
    }
    // A cool-down may have run out since the last look.
    if (this.#waiters.length > 0 && (until || this.#hasRoom()))
      this.#timer = setTimeout(() => this.#admit(), Math.max(1, this.#coolUntil - awakeNow()));
  }

  #permit(): Permit {
    const epoch = this.#epoch;
    let held = true;
    this.#inFlight += 1;
    const free = (learn?: () => void) => {
      if (!held) return;
      held = false;
      this.#inFlight -= 1;
      if (this.#trial === permit) this.#trial = undefined;
      learn?.();
      this.#admit();
    };
    const permit: Permit = {
      isTrial: this.#trouble?.isOutage ?? false,
      accepted: () => this.#answered(epoch) && this.#admit(),
      succeeded: () => free(() => this.#creepUp(epoch)),
      refused: (cause, retryAfterMs) => free(() => this.#coolDown(epoch, { cause, isOutage: false }, retryAfterMs)),
      failed: (cause, retryAfterMs) => free(() => this.#coolDown(epoch, { cause, isOutage: true }, retryAfterMs)),
      release: () => free(),
    };
    if (permit.isTrial) this.#trial = permit;
    return permit;
  }

  /** Returns whether that ends the trouble. A request from before an outage proves nothing about it. */
  #answered(epoch: number): boolean {
    if (this.#trouble?.isOutage && epoch !== this.#epoch) return false;
    this.#answers += 1;
    if (!this.#trouble) return false;
    if (this.#trouble.isOutage) this.#strikes = 0;
    this.#trouble = undefined;
    this.#trial = undefined;
    return true;
  }

  #coolDown(epoch: number, { cause, isOutage: hasFailed }: Omit<Trouble, "since">, retryAfterMs?: number): void {
    const isNew = epoch === this.#epoch;
    const quietMs = awakeNow() - this.#coolUntil;
    if (!isNew && hasFailed && retryAfterMs === undefined) return;
    if (isNew) {
      this.#epoch += 1;
      this.#strikes = quietMs > FORGETS_AFTER_MS.strikes ? 1 : this.#strikes + 1;
      const earlier = quietMs > FORGETS_AFTER_MS.trouble ? undefined : this.#trouble;
      // A server that is starting up may refuse requests too.
      this.#trouble = {
        isOutage: hasFailed || (earlier?.isOutage ?? false),
        cause,
        since: earlier?.since ?? awakeNow(),
      };
    }
    const isOutage = hasFailed || this.#trouble?.isOutage;
    const first = FIRST_BACKOFF_MS[hasFailed ? "outage" : "limit"];
    const backoff = Math.min(LONGEST_BACKOFF_MS, first * 2 ** Math.max(0, this.#strikes - 1));
    this.#coolUntil = Math.max(this.#coolUntil, awakeNow() + Math.max(SHORTEST_COOL_DOWN_MS, retryAfterMs ?? backoff));
    if (!hasFailed || retryAfterMs !== undefined) this.#askedUntil = this.#coolUntil;
    if (!isOutage) this.#lowerLimit(isNew);
  }

  #lowerLimit(isNew: boolean): void {
    if (isNew && this.#wasRaised) this.#rounds = Math.min(ROUNDS.most, this.#rounds * ROUNDS.factor);
    if (isNew) this.#wasRaised = false;
    // What is still in flight is what the server was willing to take.
    this.#limit = Math.max(1, Math.min(this.#limit, this.#inFlight));
    this.#successes = 0;
  }

  #creepUp(epoch: number): void {
    this.#answered(epoch);
    if (this.#trouble) return;
    this.#strikes = 0;
    this.#successes += 1;
    if (this.#limit >= this.#most || this.#successes < this.#limit * this.#rounds) return;
    if (this.#wasRaised) this.#rounds = ROUNDS.first;
    this.#wasRaised = true;
    this.#limit += 1;
    this.#successes = 0;
  }
}
