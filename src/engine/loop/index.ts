// The one agent loop, with the tool contract, the pipeline that every call goes through, and compaction.
export type { Model } from "../models/index.ts";
export type { Effects } from "../policy/index.ts";
export { compact, hasHistory } from "./compaction.ts";
export * from "./config.ts";
export * from "./host.ts";
export { messageTo, moreToCome, noteTo, readMessages } from "./inbox.ts";
export * from "./loop.ts";
export * from "./tool.ts";
