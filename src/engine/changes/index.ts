// Changes to many files at once: worktrees and their merges, the log of what an agent changed, and undoing it.
export * from "./batches.ts";
export * from "./change-log.ts";
export * from "./worktrees.ts";
