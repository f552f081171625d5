// All that passes through Temporal. It is numbers and names, and never a prompt, a file, a result or a key.
import type { Budget, EndStatus } from "../../../protocol/index.ts";
import type { Amount } from "../../policy/index.ts";

/** Raise it with any change to these, to the workflow's code, to the store's records or to the journal's format. */
export const WORKER_FORMAT = 1;

export const NAMES = { workflow: "flotilla", activity: "runAgent", signal: "controls", update: "lease" } as const;

/** Temporal allows a workflow 2,000 pending activities. */
export const MAX_OPEN_RUNS = 1000;

/** What the starter wants at present. Each replaces the last, so one that is lost or sent twice does no harm. */
export interface WorkflowControls {
  version: number;
  isOver?: boolean;
  /** How many runs may be with workers, or queued for one. */
  window: number;
  share: Budget;
  /** The runs from this position on are not to go on, nor those that are `held` by a pause or a question. */
  until?: number;
  held: number[];
  /** How many finished runs the starter has seen. Until it has seen them all, failures in a row hold up the rest. */
  collected?: number;
}

export const isHeld = ({ until = Infinity, held }: WorkflowControls, position: number): boolean =>
  position >= until || held.includes(position);

export interface LeaseRequest {
  position: number;
  /** By this run so far. */
  spent: Amount;
  /** What its next request is likely to cost, and what each further token of the reply would. */
  least: Amount;
  perToken: Amount;
  longestReply: number;
}

export interface Lease {
  /** What the run may have spent in all. */
  granted: Amount;
  /** In tokens, of any run of the workflow. */
  longestReply: number;
}

export interface ActivityInput {
  format: number;
  workflow: string;
  position: number;
}

/** A run that gave up its worker's slot, and why. With neither reason it was paused, or handed on. */
export interface Parking {
  /** That of the controls which it saw last. */
  version: number;
  isAsking?: boolean;
  needs?: LeaseRequest;
}

export type ActivityResult = { spent: Amount; longestReply: number } & ({ status: EndStatus } | { parked: Parking });

export interface WorkflowInput {
  format: number;
  total: number;
  lostAfterMs: number;
  controls: WorkflowControls;
}
