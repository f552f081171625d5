// A session's state in words, for people and for models. Every surface shares these. No Node imports.
export * from "./activity.ts";
export * from "./cautions.ts";
export * from "./completion.ts";
export * from "./describe.ts";
export * from "./maps.ts";
export * from "./results.ts";
export * from "./room.ts";
export * from "./tally.ts";
export * from "./tools.ts";
export * from "./trust.ts";
export * from "./workers.ts";
