// Sessions on disk, one SQLite journal each, and the ledger through which a session's one owner reads and writes it.
export * from "./catalog.ts";
export * from "./clean.ts";
export type { AgentContext, PendingCall, RunProgress } from "./context.ts";
export { sizeOf, weightOfImages } from "./context.ts";
export * from "./create.ts";
export * from "./history.ts";
export type { StoredItem } from "./items.ts";
export * from "./journal.ts";
export * from "./ledger.ts";
export * from "./presence.ts";
export { lookAt, type StoredSession } from "./queries.ts";
export { readEvents, readState, readView } from "./read.ts";
export { searchSessions } from "./search.ts";
export { type SessionSummary, summarize } from "./summary.ts";
export type { WaitOptions } from "./waiters.ts";
