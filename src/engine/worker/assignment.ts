// All that one attempt at a run is given.
import type { Lease, LeaseRequest, Manifest, Task, WorkflowStore } from "../cluster/index.ts";
import type { CheckpointLog } from "./checkpoint-log.ts";
import type { Machine } from "./machine.ts";
import type { WorkflowCopy } from "./workflows.ts";

export interface Assignment {
  machine: Machine;
  copy: WorkflowCopy;
  position: number;
  manifest: Manifest;
  task: Task;
  /** It waits out the store's failures. */
  store: WorkflowStore;
  log: CheckpointLog;
  /** Aborted once the attempt has to be dropped, with nothing more stored. */
  lost: AbortController;
  /** Aborted once the run is to go back to Temporal at the end of its step. */
  handOn: AbortSignal;
  lostAfterMs: number;
  /** Null, or a rejection, if there is no room now. */
  askForLease(request: LeaseRequest): Promise<Lease | null>;
}
