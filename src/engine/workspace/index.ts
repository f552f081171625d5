// The user's folder: paths, locks, reading, searching, atomic changes, kept versions, worktrees and shell jobs.
import type { Files } from "./files.ts";
import type { Jobs } from "./jobs.ts";
import type { PathResolver } from "./paths.ts";

export * from "./batch.ts";
export * from "./blob-store.ts";
export * from "./edit.ts";
export * from "./files.ts";
export * from "./git.ts";
export * from "./jobs.ts";
export * from "./locks.ts";
export * from "./pages.ts";
export * from "./paths.ts";
export { endGroup } from "./process-groups.ts";
export * from "./reversal.ts";
export * from "./search.ts";
export * from "./sections.ts";
export { hashOf, isBinary, missing, statOfFile } from "./versions.ts";
export * from "./worktree/index.ts";

export interface Workspace {
  /** Those of the workspace or the worktree that the agent works in. */
  pathsOf(agent: string): PathResolver;
  files: Files;
  jobs: Jobs;
  /** Commands may run in the OS sandbox. */
  hasSandbox: boolean;
}
export { Workspaces } from "./workspaces.ts";
