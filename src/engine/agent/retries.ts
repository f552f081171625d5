// What follows a failed request: a repair, another try after a wait, or the end.
import { setTimeout as sleep } from "node:timers/promises";
import { counted, formatDuration, redact } from "../../protocol/index.ts";
import { type Model, ModelError, type Permit, sendProbe } from "../models/index.ts";
import { admit } from "./admission.ts";
import type { Host } from "./host.ts";
import { applyRepair } from "./repair.ts";

const ATTEMPTS = { transient: 5, "bad-reply": 3, "rate-limit": 8 };
const FIRST_RETRY_MS = 500;
const PROBE_TOKENS = 20;

/** The attempts at one request. */
export class Retries {
  readonly #host: Host;
  readonly #model: Model;
  /** Only those that may be this request's own fault count. */
  readonly #failures = { transient: 0, "bad-reply": 0, "rate-limit": 0 };
  readonly #repairs = new Set<string>();
  #attempts = 0;
  /** The latest attempt met an outage that was known already. */
  #wasProbe = false;

  constructor(host: Host, model: Model) {
    this.#host = host;
    this.#model = model;
  }

  /** The last try is made only on a model that is known to be up, so that an outage fails nobody. */
  async beforeAttempt(): Promise<void> {
    if (this.#failures.transient < ATTEMPTS.transient - 1 || !this.#model.limiter.trouble?.isOutage) return;
    const { permit, release } = await admit(this.#host, this.#model, PROBE_TOKENS);
    try {
      if (!permit.isProbe) return;
      await sendProbe(this.#model, this.#host.signal);
      permit.accepted();
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      // Any other refusal comes from a server that is up.
      if (error.class !== "transient" && error.class !== "rate-limit") return permit.accepted();
      this.#failures.transient = 0;
      this.report(permit, error);
      throw error;
    } finally {
      release();
    }
  }

  /** Tells the limiter, so that the other agents wait too. */
  report(permit: Permit, { class: kind, message, details: { retryAfterMs } }: ModelError): void {
    const { limiter, secrets } = this.#model;
    this.#wasProbe = permit.isProbe && limiter.trouble !== undefined;
    if ((retryAfterMs ?? 0) > this.#host.outageTimeoutMs()) return;
    if (kind === "rate-limit") permit.refused(redact(message, secrets), retryAfterMs);
    if (kind === "transient" && limiter.hasAnswered) permit.failed(redact(message, secrets), retryAfterMs);
  }

  /** Resolves when the request may be made again. Otherwise it throws the error, as the user is to read it. */
  async after(error: ModelError): Promise<void> {
    const { name, secrets, limiter } = this.#model;
    const { class: kind, details } = error;
    const { retryAfterMs = 0, repair } = details;
    const message = redact(error.message, secrets);
    const giveUp = (why: string, isOutage?: boolean) => new ModelError(kind, `${name}: ${message}${why}`, { isOutage });
    this.#attempts += 1;

    if (repair && !this.#repairs.has(repair.type)) {
      this.#repairs.add(repair.type);
      return applyRepair(this.#host, this.#model, repair);
    }
    if (details.isOutage || (kind !== "transient" && kind !== "bad-reply" && kind !== "rate-limit"))
      throw giveUp("", details.isOutage);
    if (retryAfterMs > this.#host.patienceMs())
      throw giveUp(`; the server asks to wait ${formatDuration(retryAfterMs)}`, true);

    const { hasAnswered, strikes } = limiter;
    const isEveryones = hasAnswered && (details.isUnsent || (kind === "rate-limit" && strikes > 1));
    const refusesAll = !hasAnswered && kind === "rate-limit" && strikes >= ATTEMPTS[kind];
    if (!isEveryones) this.#failures[kind] += 1;
    if (refusesAll || this.#failures[kind] >= (details.mostAttempts ?? ATTEMPTS[kind])) {
      const isOutage = kind === "rate-limit" || (kind === "transient" && !hasAnswered);
      throw giveUp(`; gave up after ${counted(this.#attempts, "attempt")}`, isOutage);
    }
    if (this.#wasProbe) return;

    this.#host.ledger.publish({ type: "retrying", agent: this.#host.id, attempt: this.#attempts, reason: message });
    // Otherwise the waiting is the limiter's.
    if (kind === "transient" && !isEveryones) await this.#backOff(hasAnswered ? 0 : retryAfterMs);
  }

  async #backOff(leastMs: number): Promise<void> {
    const host = this.#host;
    const delay = Math.max(leastMs, FIRST_RETRY_MS * 2 ** (this.#failures.transient - 1));
    const waiting = { on: "model", text: `another try at ${this.#model.name}`, until: Date.now() + delay } as const;
    await host.wait(waiting, () => sleep(delay, undefined, { signal: host.signal }));
  }
}
