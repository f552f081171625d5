// Waits on the session's state. A wait is a condition, and never a callback from another agent, so it survives a restart.
import { type DurableEvent, type FleetState, hasHeldAgents } from "../../protocol/index.ts";
import { Timeout } from "../../util/index.ts";

export interface WaitOptions {
  deadline?: number;
  /**
   * The condition depends only on the statuses and inboxes of these agents, so it is not looked at after other commits.
   * While an agent is paused, halted or asking the main agent, any status counts, since that can hold up anyone.
   */
  about?: readonly string[];
}

type Check = () => void;

const OF_STATUS_OR_INBOX: ReadonlySet<DurableEvent["type"]> = new Set([
  "run_started",
  "run_ended",
  "status_changed",
  "letter_queued",
] as const);

export class Waiters {
  readonly #state: FleetState;
  readonly #general = new Set<Check>();
  readonly #byAgent = new Map<string, Set<Check>>();
  /** The agents whose checks are due. */
  readonly #concerned = new Set<string>();
  #isRecheckDue = false;

  constructor(state: FleetState) {
    this.#state = state;
  }

  /** Resolves once the condition holds, or with false at the deadline. It is looked at after every commit. */
  until(condition: () => boolean, signal: AbortSignal, { deadline, about }: WaitOptions = {}): Promise<boolean> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      if (condition()) return resolve(true);
      const finish = (settle: () => void) => {
        unregister();
        timeout?.clear();
        signal.removeEventListener("abort", abort);
        settle();
      };
      const abort = () => finish(() => reject(signal.reason));
      const timeout =
        deadline === undefined ? undefined : new Timeout(deadline - Date.now(), () => finish(() => resolve(false)));
      const unregister = this.#register(() => condition() && finish(() => resolve(true)), about);
      signal.addEventListener("abort", abort);
    });
  }

  /** The same, and it still holds once all that was ready to run has: an agent whose wait has just ended looks stuck till then. */
  async untilSettled(condition: () => boolean, signal: AbortSignal): Promise<void> {
    do {
      await this.until(condition, signal);
      await new Promise(setImmediate);
    } while (!condition());
  }

  notice(event: DurableEvent): void {
    if ("agent" in event && OF_STATUS_OR_INBOX.has(event.type)) this.#concerned.add(event.agent);
    this.recheck();
  }

  /** Has the conditions looked at again. To be called after a change that is not journaled. */
  recheck(): void {
    if (this.#isRecheckDue) return;
    this.#isRecheckDue = true;
    queueMicrotask(() => {
      this.#isRecheckDue = false;
      const agents = [...(this.#concernsAll() ? this.#byAgent.keys() : this.#concerned)];
      this.#concerned.clear();
      for (const check of new Set(agents.flatMap((id) => [...(this.#byAgent.get(id) ?? [])]))) check();
      for (const check of this.#general) check();
    });
  }

  #concernsAll(): boolean {
    const state = this.#state;
    const isMainAsked = () => Object.values(state.questions).some(({ to }) => to === "agent");
    return this.#concerned.size > 0 && (hasHeldAgents(state) || isMainAsked());
  }

  #register(check: Check, about?: readonly string[]): () => void {
    if (!about) {
      this.#general.add(check);
      return () => this.#general.delete(check);
    }
    for (const id of about) this.#byAgent.set(id, (this.#byAgent.get(id) ?? new Set<Check>()).add(check));
    return () => {
      for (const id of about) {
        const checks = this.#byAgent.get(id);
        if (checks?.delete(check) && checks.size === 0) this.#byAgent.delete(id);
      }
    };
  }
}
