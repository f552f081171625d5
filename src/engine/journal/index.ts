// Sessions on disk: one SQLite journal each, with one owner at a time.
export * from "./catalog.ts";
export * from "./history.ts";
export * from "./journal.ts";
export * from "./presence.ts";
export { readEvents, readView } from "./read.ts";
