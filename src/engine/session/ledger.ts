// Journal, then fold, then publish.
import {
  type Context,
  type DurableEvent,
  emptyFleet,
  type Fact,
  type FleetState,
  foldContexts,
  foldFleet,
  type LiveEvent,
  type View,
} from "../../protocol/index.ts";
import type { Ledger } from "../agent/index.ts";
import { Journal, readView } from "../journal/index.ts";
import { Broadcast } from "./broadcast.ts";

export class SessionLedger implements Ledger {
  readonly state: FleetState = emptyFleet();
  readonly broadcast: Broadcast = new Broadcast();
  /** The engine hears of each event within its commit; surfaces hear through `broadcast`, just after. */
  onEvent: (event: DurableEvent) => void = () => {};
  onFault: (error: unknown) => void = () => {};
  readonly #contexts = new Map<string, Context>();
  readonly #folder: string;
  readonly #journal: Journal;
  readonly #waiters = new Set<() => void>();
  #recheckDue = false;
  #fault?: unknown;

  constructor(folder: string) {
    this.#folder = folder;
    this.#journal = new Journal(folder, (event) => this.#fold(event));
  }

  /** A view of its own for the caller. The engine has no use for transcripts, so it does not keep them. */
  replay(): View {
    return readView(this.#folder);
  }

  contextOf(agent: string): Context {
    const context = this.#contexts.get(agent);
    if (!context) throw new Error(`no agent has the id ${agent}`);
    return context;
  }

  /** After one failure every later commit fails too, so that no effect can start unrecorded. */
  commit(facts: readonly Fact[], flushed?: boolean): void {
    if (this.#fault) throw this.#fault;
    if (facts.length === 0) return;
    let events: DurableEvent[];
    try {
      events = this.#journal.append(facts, flushed);
    } catch (error) {
      this.#fault = error;
      this.onFault(error);
      throw error;
    }
    for (const event of events) {
      this.#fold(event);
      this.onEvent(event);
      this.broadcast.send(event);
    }
    this.recheck();
  }

  publish(event: LiveEvent): void {
    this.broadcast.send(event);
  }

  until(condition: () => boolean, signal: AbortSignal, deadline?: number): Promise<boolean> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      if (condition()) return resolve(true);
      const finish = (settle: () => void) => {
        this.#waiters.delete(check);
        clearTimeout(timer);
        signal.removeEventListener("abort", abort);
        settle();
      };
      const check = () => condition() && finish(() => resolve(true));
      const abort = () => finish(() => reject(signal.reason));
      const timer =
        deadline === undefined
          ? undefined
          : setTimeout(() => finish(() => resolve(false)), Math.max(0, deadline - Date.now()));
      this.#waiters.add(check);
      signal.addEventListener("abort", abort);
    });
  }

  recheck(): void {
    if (this.#recheckDue) return;
    this.#recheckDue = true;
    queueMicrotask(() => {
      this.#recheckDue = false;
      for (const check of this.#waiters) check();
    });
  }

  close(reason: unknown): void {
    this.#fault ??= reason;
    this.broadcast.flush();
    this.#journal.close();
  }

  #fold(event: DurableEvent): void {
    foldFleet(this.state, event);
    foldContexts(this.#contexts, event);
  }
}
