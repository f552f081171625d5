// `flotilla -p`: sends one prompt, reports progress until the fleet is quiet, and gives the answer.
export * from "./run.ts";
