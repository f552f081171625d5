// A session: the wiring of the engine's parts, its ownership, and the handlers of commands. The engine's only door.
export { inputHistory, isOwned, listSessions, type SessionSummary } from "../journal/index.ts";
export { DEFAULT_MODEL, formatBytes, type LocalInstaller, type LocalPlan } from "../local-model/index.ts";
export {
  type Endpoint,
  inspectModel,
  type LocalServer,
  type Script,
  type ScriptedModel,
  type ScriptedReply,
  type ScriptedRequest,
  scriptedModel,
} from "../models/index.ts";
export {
  DEFAULT_KIND,
  type Flags,
  readFlags,
  type SettingsInput,
  type TrustReview,
} from "../settings/index.ts";
export type { CustomTool } from "../tools/index.ts";
export { takeInvitation } from "./background/pane.ts";
export * from "./export.ts";
export * from "./hub/hub.ts";
export * from "./hub/saved-agents.ts";
export { joinOrOpen } from "./join.ts";
export type { HostReport } from "./launch.ts";
export { NoModelError, type OwnModel } from "./model-book.ts";
export { openSession } from "./open.ts";
export * from "./options.ts";
export type { Session } from "./session.ts";
export * from "./setup/bot-setup.ts";
export * from "./setup/health.ts";
export * from "./setup/model-setup.ts";
export * from "./setup/trust.ts";
export { sessionMenu } from "./slash/sessions.ts";
