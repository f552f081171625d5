// Changes to many files at once: worktrees and their merges, the log of what agents changed, undo, and rewinding turns.
export * from "./batches.ts";
export * from "./change-log.ts";
export * from "./turns.ts";
export * from "./undo.ts";
export * from "./worktrees.ts";
