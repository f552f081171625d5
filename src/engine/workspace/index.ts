// The user's folder: paths, locks, reading, searching, atomic changes, kept versions, worktrees and shell jobs.

export * from "./batch.ts";
export * from "./blob-store.ts";
export * from "./dependencies/index.ts";
export * from "./edit.ts";
export { checkReplaceable, inStyleOf, NOT_UTF8_NOTICE } from "./encoding.ts";
export * from "./files.ts";
export * from "./git.ts";
export { keepImage, keepImageAt } from "./images.ts";
export * from "./jobs.ts";
export * from "./locks.ts";
export * from "./pages.ts";
export * from "./paths.ts";
export { endGroup } from "./process-groups.ts";
export * from "./reversal.ts";
export * from "./search.ts";
export * from "./sections.ts";
export * from "./snapshots/packs.ts";
export type { Borrowed } from "./snapshots/repository.ts";
export { removeFolder } from "./snapshots/store.ts";
export { hashOf, isBinary, missing, statOfFile } from "./versions.ts";
export * from "./workspaces.ts";
export * from "./worktree/index.ts";
