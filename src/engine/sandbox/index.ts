// The OS sandbox for commands: whether it works here, and putting one command into it.
export * from "./sandbox.ts";
