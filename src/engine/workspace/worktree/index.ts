// Worktrees that start from a snapshot of the parent's files, and what merging one back would change.
// None of it touches the user's branch, index or stash.
export { keepOnBranch } from "./branch.ts";
export * from "./checkout.ts";
export * from "./merge.ts";
export * from "./work.ts";
