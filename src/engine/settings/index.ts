// What the user configured: settings files, the environment, flags, folder trust, agent files and AGENTS.md.
export * from "./agent-files/index.ts";
export * from "./definitions.ts";
export { apiKey as apiKeyField } from "./fields.ts";
export * from "./flags.ts";
export * from "./folder-record.ts";
export * from "./instructions.ts";
export * from "./limits.ts";
export * from "./load.ts";
export * from "./location.ts";
export type { McpServer } from "./mcp-servers.ts";
export { SECRET_VARIABLES } from "./provider-variables.ts";
export * from "./providers.ts";
export * from "./save.ts";
export * from "./settings.ts";
export type { TrustReview } from "./trust.ts";
