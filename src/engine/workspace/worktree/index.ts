// Git worktrees that start from a workspace's present state, and what merging one back would change.
// None of it touches the user's branch, index or stash.
export * from "./checkout.ts";
export * from "./merge.ts";
export * from "./repository.ts";
export * from "./work.ts";
