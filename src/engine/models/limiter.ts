// Limits the requests to one model. A rate limit cools all of them down and lowers the number in flight.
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
export interface Disruption {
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
const MAX_BACKOFF_MS = 15_000;
const MIN_ANNOUNCED_CHANGE_MS = 1000;
const MIN_COOL_DOWN_MS = 100;
const RESET_AFTER_MS = { strikes: 60_000, disruption: 10 * 60_000 };
/** Rounds of successes before one more request is let in, and how that grows when the extra one is refused. */
const ROUNDS = { first: 2, factor: 16, most: 32 };

export class Limiter {
  readonly #maxRequests: number;
  readonly #waiters: Waiter[] = [];
  #limit: number;
  #inFlight = 0;
  /** By `awakeNow`. */
  #coolUntil = -Infinity;
  #timer?: NodeJS.Timeout;
  /** Counts cool-downs, so that the refusal of a request sent before the last one does not start another. */
  #epoch = 0;
  #strikes = 0;
  #successes = 0;
  #rounds = ROUNDS.first;
  #wasRaised = false;
  #answers = 0;
  /** The part of the cool-down that the server asked for, by `awakeNow`. */
  #retryAfterUntil = -Infinity;
  #disruption?: Disruption;
  #trial?: Permit;
  /** The end of the cool-down, as last announced to listeners. An outage has no known end. */
  #announced = 0;
  readonly #listeners = new Set<() => void>();

  constructor(maxRequests: number = Infinity) {
    this.#maxRequests = maxRequests;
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

  /** Before the first answer, a failure is more likely a wrong setting than an outage. */
  get hasAnswered(): boolean {
    return this.#answers > 0;
  }

  /** It rises with every sign that the model is up. */
  get answers(): number {
    return this.#answers;
  }

  /** Records that the model answered in an earlier process. */
  recallAnswer(): void {
    this.#answers ||= 1;
  }

  get disruption(): Readonly<Disruption> | undefined {
    return this.#disruption;
  }

  /** Retries an outage at once, unless the server named a time. A disruption that has timed out gets a new timeout. */
  tryAgain(timeoutMs: number): void {
    if (!this.#disruption) return;
    if (awakeNow() - this.#disruption.since >= timeoutMs) this.#disruption.since = awakeNow();
    if (this.#disruption.isOutage)
      this.#coolUntil = Math.max(this.#retryAfterUntil, Math.min(this.#coolUntil, awakeNow()));
    this.#admit();
  }

  /** Takes on the cool-down of a rate limit that another process has met. */
  coolDownFor(ms: number, cause: string): void {
    this.#coolDown(this.#epoch, { cause, isOutage: false }, ms);
    this.#admit();
  }

  /** Calls the listener when a cool-down or an outage begins or ends, or a cool-down is drawn out. */
  onChange(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  tryAcquire(): Permit | undefined {
    return this.#waiters.length === 0 && this.#hasCapacity() ? this.#permit() : undefined;
  }

  /** Whether a permit may still be used, after a wait in which a disruption may have begun. */
  isValid(permit: Permit): boolean {
    return !this.coolingUntil && (permit.isTrial || !this.#disruption?.isOutage);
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
      const index = urgent ? this.#waiters.findLastIndex((other) => other.urgent) + 1 : this.#waiters.length;
      this.#waiters.splice(index, 0, waiter);
      this.#admit();
    });
  }

  #hasCapacity(): boolean {
    return this.#inFlight < this.#limit && !this.coolingUntil && !this.#trial;
  }

  #admit(): void {
    clearTimeout(this.#timer);
    while (this.#waiters.length > 0 && this.#hasCapacity()) this.#waiters.shift()?.grant(this.#permit());
    const until = this.coolingUntil;
    const coolDownEnd = this.#disruption?.isOutage ? Number.MAX_SAFE_INTEGER : (until ?? 0);
    if (Math.abs(coolDownEnd - this.#announced) > MIN_ANNOUNCED_CHANGE_MS || this.#waiters.length === 0) {
      this.#announced = coolDownEnd;
      for (const listener of this.#listeners) listener();
    }
    // A cool-down may have run out since the loop above.
    if (this.#waiters.length > 0 && (until || this.#hasCapacity()))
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
      isTrial: this.#disruption?.isOutage ?? false,
      accepted: () => this.#answered(epoch) && this.#admit(),
      succeeded: () => free(() => this.#raiseLimit(epoch)),
      refused: (cause, retryAfterMs) => free(() => this.#coolDown(epoch, { cause, isOutage: false }, retryAfterMs)),
      failed: (cause, retryAfterMs) => free(() => this.#coolDown(epoch, { cause, isOutage: true }, retryAfterMs)),
      release: () => free(),
    };
    if (permit.isTrial) this.#trial = permit;
    return permit;
  }

  /** Returns whether that ends the disruption. A request from before an outage proves nothing about it. */
  #answered(epoch: number): boolean {
    if (this.#disruption?.isOutage && epoch !== this.#epoch) return false;
    this.#answers += 1;
    if (!this.#disruption) return false;
    if (this.#disruption.isOutage) this.#strikes = 0;
    this.#disruption = undefined;
    this.#trial = undefined;
    return true;
  }

  #coolDown(epoch: number, { cause, isOutage: hasFailed }: Omit<Disruption, "since">, retryAfterMs?: number): void {
    const isNew = epoch === this.#epoch;
    const quietMs = awakeNow() - this.#coolUntil;
    if (!isNew && hasFailed && retryAfterMs === undefined) return;
    if (isNew) {
      this.#epoch += 1;
      this.#strikes = quietMs > RESET_AFTER_MS.strikes ? 1 : this.#strikes + 1;
      const earlier = quietMs > RESET_AFTER_MS.disruption ? undefined : this.#disruption;
      // A server that is starting up may refuse requests too.
      this.#disruption = {
        isOutage: hasFailed || (earlier?.isOutage ?? false),
        cause,
        since: earlier?.since ?? awakeNow(),
      };
    }
    const isOutage = hasFailed || this.#disruption?.isOutage;
    const first = FIRST_BACKOFF_MS[hasFailed ? "outage" : "limit"];
    const backoff = Math.min(MAX_BACKOFF_MS, first * 2 ** Math.max(0, this.#strikes - 1));
    this.#coolUntil = Math.max(this.#coolUntil, awakeNow() + Math.max(MIN_COOL_DOWN_MS, retryAfterMs ?? backoff));
    if (!hasFailed || retryAfterMs !== undefined) this.#retryAfterUntil = this.#coolUntil;
    if (!isOutage) this.#lowerLimit(isNew);
  }

  #lowerLimit(isNew: boolean): void {
    if (isNew && this.#wasRaised) this.#rounds = Math.min(ROUNDS.most, this.#rounds * ROUNDS.factor);
    if (isNew) this.#wasRaised = false;
    // What is still in flight is what the server was willing to take.
    this.#limit = Math.max(1, Math.min(this.#limit, this.#inFlight));
    this.#successes = 0;
  }

  #raiseLimit(epoch: number): void {
    this.#answered(epoch);
    if (this.#disruption) return;
    this.#strikes = 0;
    this.#successes += 1;
    if (this.#limit >= this.#maxRequests || this.#successes < this.#limit * this.#rounds) return;
    if (this.#wasRaised) this.#rounds = ROUNDS.first;
    this.#wasRaised = true;
    this.#limit += 1;
    this.#successes = 0;
  }
}
