// The names of MCP tools, as models, rules and agent files spell them.

/** The most that every provider takes. */
const LONGEST_TOOL_NAME = 63;
const LONGEST_SERVER_NAME = 32;

/** FNV-1a. */
const hashOf = (text: string): string =>
  ([...text].reduce((hash, character) => Math.imul(hash ^ character.charCodeAt(0), 0x1000193), 0x811c9dc5) >>> 0)
    .toString(36)
    .padStart(7, "0");

/** It has no `__`, so that a rule on one server cannot reach into another. */
export const mcpServerName = (written: string): string =>
  written
    .toLowerCase()
    .replace(/[^a-z0-9-]+/g, "_")
    .slice(0, LONGEST_SERVER_NAME)
    .replace(/^_|_$/g, "");

const shortened = (name: string): string =>
  name.length > LONGEST_TOOL_NAME ? `${name.slice(0, LONGEST_TOOL_NAME - 8)}_${hashOf(name.toLowerCase())}` : name;

export const mcpToolName = (server: string, tool: string): string =>
  shortened(`mcp__${server}__${tool.replace(/[^\w-]/g, "_")}`);

export const isMcpName = (name: string): boolean => /^mcp__/i.test(name);

/** What a name in a rule or an agent file matches, in lower case: `mcp__server` stands for all of that server's tools. */
export function toolPattern(name: string): string {
  const [, server, tool] = /^mcp__(.+?)(?:__(.*))?$/is.exec(name) ?? [];
  if (!server) return name.toLowerCase();
  const pattern = `mcp__${server.includes("*") ? server : mcpServerName(server)}__${tool?.replace(/[^\w*-]/g, "_") || "*"}`;
  if (server.includes("*") && !tool) return name.toLowerCase();
  return (pattern.includes("*") ? pattern : shortened(pattern)).toLowerCase();
}

/** Whether the name could mean a tool of one of these servers, each given as `mcp__server`. */
export const isOnServer = (name: string, servers: readonly string[]): boolean =>
  isMcpName(name) &&
  (/^mcp__((?!__).)*\*/i.test(name) || servers.some((server) => toolPattern(name).startsWith(`${server}__`)));
