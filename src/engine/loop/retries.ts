// What follows a failed request: a repair, another try after a wait, or the end.
import { counted, formatDuration } from "../../text/index.ts";
import { redact } from "../../util/index.ts";
import { type Model, ModelError, type Permit, sendProbe } from "../models/index.ts";
import { hasChangedModel, longestWaitOf } from "./admission.ts";
import { applyRepair } from "./repair.ts";
import type { RunContext } from "./run-context.ts";
import type { RunPolicy } from "./run-policy.ts";

const ATTEMPTS = { transient: 5, "bad-reply": 3, "rate-limit": 8 };
const FIRST_RETRY_MS = 500;
/** So many failures in a row, some 30 s, may as well be a few bad requests that take turns. */
const STRIKES_BEFORE_DOUBT = 6;

/** The attempts at one request. It tells a request that is at fault from a model that is out. */
export class Retries {
  readonly #run: RunContext;
  readonly #policy: RunPolicy;
  readonly #model: Model;
  /** Only those that may be this request's own fault count. */
  readonly #failures = { transient: 0, "bad-reply": 0, "rate-limit": 0 };
  readonly #repairs = new Set<string>();
  #attempts = 0;
  /** The model's count of answers when this request last failed on the server. */
  #answersAtFailure?: number;
  /** The latest attempt met an outage that was known already. */
  #wasExpected = false;

  constructor(run: RunContext, policy: RunPolicy, model: Model) {
    this.#policy = policy;
    this.#run = run;
    this.#model = model;
  }

  /** Where it is in doubt whether the model is up, a minimal request finds out. It throws if not. */
  async confirmUp(permit: Permit): Promise<void> {
    const { hasAnswered, answers, strikes } = this.#model.limiter;
    if (!hasAnswered || this.#answersAtFailure === undefined) return;
    const isLastTry = this.#failures.transient >= ATTEMPTS.transient - 1;
    const isInDoubt = permit.isTrial
      ? isLastTry || strikes >= STRIKES_BEFORE_DOUBT
      : isLastTry && answers === this.#answersAtFailure;
    if (!isInDoubt) return;
    await sendProbe(this.#model, this.#run.signal).catch((error: unknown) => {
      // Any other refusal comes from a server that is up.
      if (error instanceof ModelError && error.class !== "transient" && error.class !== "rate-limit") return;
      this.#failures.transient = 0;
      throw error;
    });
    permit.accepted();
  }

  /** Tells the limiter, so that the other agents wait too. */
  report(permit: Permit, { class: kind, message, details: { retryAfterMs, isUnsent } }: ModelError): void {
    const { limiter, secrets } = this.#model;
    this.#wasExpected = permit.isTrial && limiter.disruption !== undefined;
    if ((retryAfterMs ?? 0) > this.#policy.configFor(this.#run.agent).outageTimeoutMs) return;
    if (kind === "rate-limit") permit.refused(redact(message, secrets), retryAfterMs);
    if (kind !== "transient" || !limiter.hasAnswered) return;
    // One that has failed on both sides of another's answer holds nobody up.
    const isAlone = limiter.answers > (this.#answersAtFailure ?? Infinity) && !permit.isTrial;
    if (!isAlone || isUnsent || retryAfterMs !== undefined) permit.failed(redact(message, secrets), retryAfterMs);
    this.#answersAtFailure = isUnsent ? undefined : limiter.answers;
  }

  /** Resolves when the request may be made again. Otherwise it throws the error, as the user is to read it. */
  async after(error: ModelError): Promise<void> {
    const { name, secrets, limiter } = this.#model;
    const { class: kind, details } = error;
    const { retryAfterMs = 0, repair } = details;
    const message = redact(error.message, secrets);
    const giveUp = (why: string, isUnavailable?: boolean) =>
      new ModelError(kind, `${name}: ${message}${why}`, { isUnavailable });
    this.#attempts += 1;

    if (repair && !this.#repairs.has(repair.type)) {
      this.#repairs.add(repair.type);
      return applyRepair(this.#run, this.#model, repair, message);
    }
    if (details.isUnavailable || (kind !== "transient" && kind !== "bad-reply" && kind !== "rate-limit"))
      throw giveUp("", details.isUnavailable);
    if (retryAfterMs > longestWaitOf(this.#run, this.#policy))
      throw giveUp(`; the server asks to wait ${formatDuration(retryAfterMs)}`, true);

    const { hasAnswered, strikes } = limiter;
    const isEveryones = hasAnswered && (details.isUnsent || (kind === "rate-limit" && strikes > 1));
    const refusesAll = !hasAnswered && kind === "rate-limit" && strikes >= ATTEMPTS[kind];
    if (!isEveryones) this.#failures[kind] += 1;
    else if (kind === "transient") this.#failures.transient = 0;
    if (refusesAll || this.#failures[kind] >= (details.mostAttempts ?? ATTEMPTS[kind])) {
      const isUnavailable = kind === "rate-limit" || (kind === "transient" && !hasAnswered);
      throw giveUp(`; gave up after ${counted(this.#attempts, "attempt")}`, isUnavailable);
    }
    if (this.#wasExpected) return;

    this.#run.ledger.publish({ type: "retrying", agent: this.#run.id, attempt: this.#attempts, reason: message });
    // Otherwise the waiting is the limiter's.
    if (kind === "transient" && !isEveryones) await this.#backOff(hasAnswered ? 0 : retryAfterMs);
  }

  async #backOff(leastMs: number): Promise<void> {
    const run = this.#run;
    const delay = Math.max(leastMs, FIRST_RETRY_MS * 2 ** (this.#failures.transient - 1));
    const waiting = { on: "model", text: `another try at ${this.#model.name}`, until: Date.now() + delay } as const;
    const hasMoved = () => hasChangedModel(run, this.#policy, this.#model);
    await run.wait(waiting, () => run.until(hasMoved, { deadline: waiting.until }));
  }
}
