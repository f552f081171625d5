// `flotilla -p` and `flotilla map`: each sends one command, reports progress until the fleet is quiet, and gives the outcome.
export * from "./map.ts";
export * from "./run.ts";
