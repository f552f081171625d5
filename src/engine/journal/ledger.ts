// An open journal with the state that is folded from it. A commit is journaled, then folded, then published.

import { realpathSync } from "node:fs";
import { join } from "node:path";
import {
  addDelta,
  agentOf,
  type DurableEvent,
  type FleetState,
  foldFleet,
  isLive,
  type Json,
  type LiveEvent,
  liveAgents,
  type NewEvent,
  type Transcript,
  transcriptOf,
  type View,
} from "../../protocol/index.ts";
import { timeSkipped } from "../../util/index.ts";
import { Broadcast } from "./broadcast.ts";
import { type AgentContext, foldContext, newContext } from "./context.ts";
import { Journal } from "./journal.ts";
import type { Queries } from "./queries.ts";
import { readView } from "./read.ts";
import { Waiters } from "./waiters.ts";

export class Ledger {
  readonly folder: string;
  /** Where output that is too long for a model is kept. */
  readonly outputFolder: string;
  readonly state: FleetState;
  readonly queries: Queries;
  readonly waiters: Waiters;
  readonly broadcast: Broadcast = new Broadcast();
  /** The engine hears of each event within its commit; surfaces hear through `broadcast`, just after. */
  onEvent: (event: DurableEvent) => void = () => {};
  onFault: (error: unknown) => void = () => {};
  /** Those of the main agent and of live sub-agents. Any other is read from the journal when it is needed. */
  readonly #contexts = new Map<string, AgentContext>();
  /** The replies under way, for a surface that joins in the middle of one. */
  readonly #streaming = new Map<string, Pick<Transcript, "draft" | "thought">>();
  readonly #journal: Journal;
  #fault?: unknown;
  /** As far as the journal knows. */
  #timeSkipped = timeSkipped();

  constructor(folder: string) {
    this.folder = folder;
    this.#journal = new Journal(folder);
    this.state = this.#journal.state;
    this.queries = this.#journal.queries;
    this.waiters = new Waiters(this.state);
    this.outputFolder = join(realpathSync(folder), "output");
  }

  /** A view of its own for the caller. The engine has no use for transcripts, so it does not keep them. */
  replay(): View {
    const view = readView(this.folder);
    for (const [agent, streaming] of this.#streaming) Object.assign(transcriptOf(view.transcripts, agent), streaming);
    return view;
  }

  contextOf(id: string): AgentContext {
    const context = this.#contexts.get(id) ?? this.#readContext(id);
    if (id === this.state.mainId || isLive(agentOf(this.state, id))) this.#contexts.set(id, context);
    return context;
  }

  /** The events that make up an agent's conversation: those that it took over, and its own, less any that were rewound. */
  conversationOf(id: string, lastSeq: number = this.state.seq): DurableEvent[] {
    const { predecessor } = agentOf(this.state, id);
    const events = predecessor ? upToOpening(this.conversationOf(predecessor.agent, predecessor.seq)) : [];
    for (const event of this.queries.eventsOf(id, lastSeq)) {
      if (event.type === "rewound") events.length = events.findLastIndex(({ seq }) => seq < event.toSeq) + 1;
      else if (isFreshTry(event)) events.length = 0;
      else events.push(event);
    }
    return events;
  }

  /**
   * Stores, folds and publishes the events, all or none. `flushed` ones outlive a power cut. `items` are those of a new map.
   * After one failure every later commit fails too, so that no effect can start unrecorded.
   */
  commit(events: readonly NewEvent[], flushed?: boolean, items?: readonly Json[]): void {
    this.throwIfClosed();
    if (events.length === 0) return;
    let stored: DurableEvent[];
    try {
      stored = this.#journal.append([...this.#skip(), ...events], flushed, items);
    } catch (error) {
      this.#fault = error;
      this.onFault(error);
      throw error;
    }
    for (const event of stored) {
      this.#fold(event);
      this.onEvent(event);
      this.broadcast.send(event);
      this.waiters.notice(event);
    }
    this.#journal.checkpointIfDue();
  }

  throwIfClosed(): void {
    if (this.#fault) throw this.#fault;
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
    const { mainId } = this.state;
    foldFleet(this.state, event);
    if (!("agent" in event)) return;
    const { agent, type } = event;
    if (type === "agent_created" || isFreshTry(event)) this.#contexts.set(agent, newContext());
    const context = this.#contexts.get(agent);
    if (context) foldContext(context, event);
    if (type === "replied" || type === "run_ended") this.#streaming.delete(agent);
    if (type === "rewound" || (type === "run_ended" && agent !== mainId)) this.#contexts.delete(agent);
    if (type === "agent_created" && agent === this.state.mainId) this.#contexts.delete(mainId);
  }

  #readContext(id: string): AgentContext {
    const context = newContext();
    for (const event of this.conversationOf(id)) foldContext(context, event);
    return context;
  }
}

const isFreshTry = (event: DurableEvent): boolean => event.type === "item_started" && !event.goesOn;

/** What the successor of a main agent starts with: the conversation up to the first message of the latest run. */
function upToOpening(events: DurableEvent[]): DurableEvent[] {
  const start = events.findLastIndex(({ type }) => type === "run_started");
  const opening = events.findIndex(({ type }, index) => index > start && ["message_added", "replied"].includes(type));
  // A run that only tries again has no first message. Its reply's calls must not be made by the successor too.
  return opening < 0 ? events : events.slice(0, events[opening]?.type === "replied" ? opening : opening + 1);
}
