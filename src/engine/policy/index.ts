// What may happen: permissions, claims, the queue, guards and budgets. Every function here is pure.
export * from "./budget.ts";
export * from "./claims.ts";
export * from "./effects.ts";
export * from "./guards.ts";
export * from "./host-rules.ts";
export * from "./permissions.ts";
export * from "./pipelines.ts";
export * from "./programs.ts";
export { isBareName, NETWORK, parseRule } from "./rule-set.ts";
export * from "./sandbox-policy.ts";
export * from "./scheduler.ts";
export * from "./scopes.ts";
export { everyCommandIn, parseScript } from "./shell.ts";
export * from "./stricter.ts";
export { isMcpName, isOnServer, mcpServerName, mcpToolName } from "./tool-names.ts";
export * from "./waits.ts";
