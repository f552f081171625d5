// Journal, then fold, then publish.
import {
  addDelta,
  type DurableEvent,
  emptyFleet,
  type FleetState,
  foldFleet,
  type LiveEvent,
  liveAgents,
  type NewEvent,
  type Transcript,
  transcriptOf,
  type View,
} from "../../protocol/index.ts";
import { Timeout, timeSkipped } from "../../util/index.ts";
import type { Ledger } from "../loop/index.ts";
import { Broadcast } from "./broadcast.ts";
import { type AgentContext, foldContexts } from "./context.ts";
import { Journal } from "./journal.ts";
import { readView } from "./read.ts";

export class SessionLedger implements Ledger {
  readonly folder: string;
  readonly state: FleetState = emptyFleet();
  readonly broadcast: Broadcast = new Broadcast();
  /** The engine hears of each event within its commit; surfaces hear through `broadcast`, just after. */
  onEvent: (event: DurableEvent) => void = () => {};
  onFault: (error: unknown) => void = () => {};
  readonly #contexts = new Map<string, AgentContext>();
  /** The replies under way, for a surface that joins in the middle of one. */
  readonly #streaming = new Map<string, Pick<Transcript, "draft" | "thought">>();
  readonly #journal: Journal;
  readonly #waiters = new Set<() => void>();
  #recheckDue = false;
  #fault?: unknown;
  /** As far as the journal knows. */
  #timeSkipped = timeSkipped();

  constructor(folder: string) {
    this.folder = folder;
    this.#journal = new Journal(folder, (event) => this.#fold(event));
  }

  /** A view of its own for the caller. The engine has no use for transcripts, so it does not keep them. */
  replay(): View {
    const view = readView(this.folder);
    for (const [agent, streaming] of this.#streaming) Object.assign(transcriptOf(view.transcripts, agent), streaming);
    return view;
  }

  contextOf(agent: string): AgentContext {
    const context = this.#contexts.get(agent);
    if (!context) throw new Error(`no agent has the id ${agent}`);
    return context;
  }

  /** After one failure every later commit fails too, so that no effect can start unrecorded. */
  commit(events: readonly NewEvent[], flushed?: boolean): void {
    if (this.#fault) throw this.#fault;
    if (events.length === 0) return;
    let stored: DurableEvent[];
    try {
      stored = this.#journal.append([...this.#skip(), ...events], flushed);
    } catch (error) {
      this.#fault = error;
      this.onFault(error);
      throw error;
    }
    for (const event of stored) {
      this.#fold(event);
      this.onEvent(event);
      this.broadcast.send(event);
    }
    this.recheck();
  }

  publish(event: LiveEvent): void {
    if (event.type === "retrying") this.#streaming.delete(event.agent);
    if (event.type === "text_delta" || event.type === "reasoning_delta") {
      const streaming = this.#streaming.get(event.agent) ?? { draft: "", thought: "" };
      addDelta(streaming, event);
      this.#streaming.set(event.agent, streaming);
    }
    this.broadcast.send(event);
  }

  until(condition: () => boolean, signal: AbortSignal, deadline?: number): Promise<boolean> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      if (condition()) return resolve(true);
      const finish = (settle: () => void) => {
        this.#waiters.delete(check);
        timeout?.clear();
        signal.removeEventListener("abort", abort);
        settle();
      };
      const check = () => condition() && finish(() => resolve(true));
      const abort = () => finish(() => reject(signal.reason));
      const timeout =
        deadline === undefined ? undefined : new Timeout(deadline - Date.now(), () => finish(() => resolve(false)));
      this.#waiters.add(check);
      signal.addEventListener("abort", abort);
    });
  }

  /** The same, and it still holds once all that was ready to run has: an agent whose wait has just ended looks stuck till then. */
  async untilStill(condition: () => boolean, signal: AbortSignal): Promise<void> {
    do {
      await this.until(condition, signal);
      await new Promise(setImmediate);
    } while (!condition());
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

  /** It comes first in its commit, so that no run's clock counts the time. */
  #skip(): NewEvent[] {
    const ms = timeSkipped() - this.#timeSkipped;
    this.#timeSkipped += ms;
    return ms === 0 || liveAgents(this.state).length === 0 ? [] : [{ type: "time_skipped", ms }];
  }

  #fold(event: DurableEvent): void {
    foldFleet(this.state, event);
    foldContexts(this.#contexts, event);
    if (event.type === "replied" || event.type === "run_ended") this.#streaming.delete(event.agent);
  }
}
