// The OS sandbox for commands: whether it works here, and putting one command into it.
export { foldersOn, type WrappedCommand } from "./runtime.ts";
export * from "./sandbox.ts";
