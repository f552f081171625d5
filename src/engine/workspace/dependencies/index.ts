// What a worktree needs besides its sources: its own dependencies, and an environment that leads to them.
export * from "./caveats.ts";
export * from "./installed.ts";
export * from "./manifests.ts";
export * from "./provide.ts";
export * from "./relocation.ts";
