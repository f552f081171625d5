// `flotilla acp`: offers the fleet to an editor, by the Agent Client Protocol over stdio.
export type { McpServerEntry } from "./mcp-servers.ts";
export * from "./serve.ts";
export type { OpenedSession } from "./session.ts";
