// Sessions on disk: one SQLite journal each, with one owner at a time.
export * from "./catalog.ts";
export { type AgentContext, foldContexts, type PendingCall, type RunProgress } from "./context.ts";
export { createSession, newMainAgent } from "./create.ts";
export * from "./history.ts";
export * from "./journal.ts";
export { SessionLedger } from "./ledger.ts";
export * from "./presence.ts";
export { readEvents, readView } from "./read.ts";
