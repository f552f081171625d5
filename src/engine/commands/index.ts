// What each command of the protocol does, slash commands included.
export type { CommandContext } from "./context.ts";
export { exportSession } from "./export.ts";
export * from "./handle.ts";
export { readMap, readsMap } from "./maps.ts";
export { sessionMenu } from "./slash/sessions.ts";
