// What all the runs on one worker share.
import type { PermissionMode } from "../../protocol/index.ts";
import type { NamedStore, Temporal, WorkerInfo } from "../cluster/index.ts";
import type { SessionSetup } from "../fleet/index.ts";
import type { RateLimits } from "./rate-limits.ts";

export interface Machine {
  /** From the worker's own settings. Its models are shared, and with them their limiters. */
  setup: SessionSetup;
  mode: PermissionMode;
  info: WorkerInfo;
  store: NamedStore;
  /** For asking about the other workers. It connects when it is first used. */
  temporal: Temporal;
  rateLimits: RateLimits;
  /** For sessions and copies of workspaces. Nothing in it is needed once the worker has gone. */
  folder: string;
  busySlots: number;
  log(line: string): void;
  warn(text: string): void;
}
