// All that the loop needs from the world around it.
import type { Block, Ending, FleetState, LiveEvent, NewEvent, Waiting } from "../../protocol/index.ts";
import type { AgentContext } from "../journal/index.ts";
import type { Model } from "../models/index.ts";
import type { AgentConfig } from "./config.ts";
import type { Action, Authorization, CallSite, Services } from "./tool.ts";

/** The journal, with the state that is folded from it. */
export interface Ledger {
  readonly state: FleetState;
  contextOf(agent: string): AgentContext;
  /** Stores, folds and publishes the facts, all or none. `flushed` ones outlive a power cut. */
  commit(events: readonly NewEvent[], flushed?: boolean): void;
  publish(event: LiveEvent): void;
  /** Resolves once the condition holds, or with false at the deadline. It is looked at after every commit. */
  until(condition: () => boolean, signal: AbortSignal, deadline?: number): Promise<boolean>;
  /** Has the conditions looked at again, after a change that is not journaled. */
  recheck(): void;
}

/** One agent's run. Once `signal` is aborted the run is over or paused, and `commit` throws. */
export interface Host {
  readonly id: string;
  readonly ledger: Ledger;
  readonly signal: AbortSignal;
  /** Its requests go ahead of others. */
  readonly urgent: boolean;
  kit(): AgentConfig;
  commit(events: readonly NewEvent[], flushed?: boolean): void;
  end(ending: Ending, before?: readonly NewEvent[]): void;

  /** What it has not been told yet: changed facts, and as much of its inbox as fits the room. */
  news(room: number): Block[];
  /** After an answer: resolves once it has mail that is due, or expects none. */
  awaitMail(): Promise<void>;
  /** Judges the answer. It ends the run, unless the agent has more to do or a letter has come meanwhile. */
  conclude(answer: string): Promise<void>;
  /** Where a pause takes hold. */
  checkpoint(): void;
  /** Whether its inbox is reason enough for a request now. */
  hasMailDue(): boolean;
  /** How long a model that is down or limited is waited for: at most, and by this run, which may have a fallback. */
  outageTimeoutMs(): number;
  patienceMs(): number;
  /** Moves the rest of the run to the next model of the `fallback` setting. False if there is none. */
  fallBack(why: string): boolean;
  /** Whether the user asked for compaction since this was last called. */
  takeCompactionRequest(): boolean;

  /** Shows the agent as waiting, and lends its slot out, until the work is done. */
  wait<Result>(waiting: Waiting, work: () => Promise<Result>): Promise<Result>;
  /** Marks a call as under way. An agent is waiting only when all of those are. */
  attend<Result>(call: () => Promise<Result>): Promise<Result>;
  /** Sets budget aside for a request and returns what gives it back. Ends the run if there is none left. */
  reserve(model: Model, inputTokens: number): Promise<() => void>;

  servicesFor(site: CallSite): Services;
  /** Resolves once the action may run. Rejects with the reason if it may not. */
  authorize(site: CallSite, action: Action): Promise<Authorization>;
  /** Keeps output that is too long for the model, and returns where. */
  spill(call: string, text: string): string;
}
