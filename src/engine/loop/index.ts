// The one agent loop: a run's context, its requests, its inbox, the tool contract and pipeline, and compaction.
export { compact, hasHistory } from "./compaction.ts";
export * from "./config.ts";
export * from "./ending.ts";
export { imagesIn } from "./images.ts";
export { readMessages } from "./inbox.ts";
export * from "./loop.ts";
export * from "./run-context.ts";
export * from "./run-policy.ts";
export * from "./tool.ts";
