// The editor's MCP servers, as entries of the `mcpServers` setting.
import type { McpServer } from "@agentclientprotocol/sdk";

export type McpServerEntry =
  | { command: string; args: string[]; env: Record<string, string> }
  | { type: "http" | "sse"; url: string; headers: Record<string, string> };

const recordOf = (pairs: readonly { name: string; value: string }[]): Record<string, string> =>
  Object.fromEntries(pairs.map(({ name, value }) => [name, value]));

const entryOf = (server: McpServer): McpServerEntry =>
  "url" in server
    ? { type: server.type, url: server.url, headers: recordOf(server.headers) }
    : { command: server.command, args: server.args, env: recordOf(server.env) };

export const entriesOf = (servers: readonly McpServer[]): Record<string, McpServerEntry> =>
  Object.fromEntries(servers.map((server) => [server.name, entryOf(server)]));
