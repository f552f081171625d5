// What the parts of the starter work with.
import type { Agent, Workflow } from "../../protocol/index.ts";
import type { NamedStore, Temporal } from "../cluster/index.ts";

export interface Cluster {
  /** Each throws if its setting, or the SDK, is missing. */
  store(): Promise<NamedStore>;
  temporal(): Temporal;
  /** Tells the user once, however many workflows have the same trouble, until it is forgotten. */
  warn(text: string): void;
  forgetWarning(text: string): void;
}

/** A workflow, and the map or agent whose it is. */
export interface OpenWorkflow {
  owner: Agent;
  workflow: Workflow;
}

/** A workflow stays with the queue and the store that it began with. */
export const howToSendAgain = ({ map, ref }: Agent): string =>
  map
    ? `stop it and go on, with flotilla map -c --stop and flotilla map -c, or /map stop ${ref} and /map resume ${ref}`
    : `use /agents stop ${ref} and then /agents resume ${ref}`;
