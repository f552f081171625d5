// The engine's only door: all that the command line and the library use of it.
export { NoModelError, type OwnModel } from "./agents/index.ts";
export { exportSession, sessionMenu } from "./commands/index.ts";
export * from "./hub/index.ts";
export {
  cleanSessions,
  deleteSession,
  diskUsage,
  findSession,
  inputHistory,
  isOwned,
  latestSessionWithMap,
  listSessions,
  type SessionSummary,
  searchSessions,
  seemsOwned,
} from "./journal/index.ts";
export { DEFAULT_MODEL, formatBytes, type LocalInstaller, type LocalPlan } from "./local-model/index.ts";
export { MAX_ITEMS_MB, textLines } from "./map/index.ts";
export {
  type Endpoint,
  type LocalServer,
  type Script,
  type ScriptedModel,
  type ScriptedReply,
  type ScriptedRequest,
  scriptedModel,
} from "./models/index.ts";
export { type DaemonReport, takeLaunchFile } from "./remote/index.ts";
export {
  type OpenOptions,
  openSession,
  reopening,
  type Session,
  setupFor,
} from "./session/index.ts";
export {
  DEFAULT_KIND,
  type Flags,
  hasWorkers,
  homeOf,
  type Location,
  readFlags,
  type SettingsInput,
  type TrustReview,
  userHomeOf,
  workspaceOf,
} from "./settings/index.ts";
export * from "./setup/index.ts";
export type { CustomTool } from "./tools/index.ts";

/** Apart, so that no other command pays for it. */
export const loadWorker = (): Promise<typeof import("./worker/index.ts")> => import("./worker/index.ts");
