// The two sides of remote runs, as the fleet sees them. Neither is loaded in a session that has none.
import type { Agent, NewEvent } from "../../protocol/index.ts";
import type { RunContext, RunPolicy } from "../loop/index.ts";
import type { Model } from "../models/index.ts";
import type { Amount } from "../policy/index.ts";
import type { Borrowed } from "../workspace/index.ts";

/** An item, and the events that start its run. It has none if it is live already. */
export interface ItemStart {
  id: string;
  events: NewEvent[];
}

/** In the session that starts them. */
export interface Starter {
  /** Rejects unless an agent of that kind and model could be sent to a worker now. */
  check(parent: Agent, run: { model: string; needsFiles: boolean }): Promise<void>;
  /** Takes the place of the loop. */
  relay(run: RunContext): Promise<void>;
  /** Opens a workflow for a map's items. Each one's events are committed once a worker has begun it. */
  dispatch(map: RunContext, items: Iterable<ItemStart>): Promise<void>;
  /** Pauses a map, and resolves once its workflow has closed. */
  recall(map: Agent): Promise<void>;
  /** Goes on with the workflows that are open. */
  start(): void;
  /** The store holds more of its runs than has been collected. */
  isBehind(owner: Agent): boolean;
  /** Something is still to be collected or cleaned up. */
  readonly isBusy: boolean;
  close(): Promise<void>;
}

/** In the session of one run on a worker. */
export interface Worker extends Required<Pick<RunPolicy, "checkpoint">> {
  /** The agent's workspace on this machine. */
  root(): string;
  borrowed?: Borrowed;
  /** Resolves once the workflow's budget has room for a request. `perToken` is what each further token of its reply costs. */
  lease(run: RunContext, model: Model, cost: { least: Amount; perToken: Amount }): Promise<void>;
}
