// Which MCP servers a session starts, and how much room their tools get.

import type { Tool } from "../loop/index.ts";
import { McpServers } from "../mcp/index.ts";
import { adoptMcpTool } from "../tools/index.ts";
import type { Rig } from "./wiring.ts";

/** Set for every server. A .mcp.json may list `flotilla mcp`, which would otherwise start itself without end. */
const IN_A_SERVER = "FLOTILLA_IN_MCP_SERVER";
const MOST_TOOLS = 100;
/** OpenAI's limit on one request. */
const MOST_TOOLS_IN_ALL = 128;
/** For each token of the window, so that the tools take about a third of it. */
const WEIGHT_FOR_EACH_TOKEN = 1.2;

export function mcpServersOf(rig: Rig, onReady: (tools: Tool[]) => void): McpServers {
  const { request, configuration, models, toolNames, isConfined } = rig.setup;
  const { settings, servers } = configuration;
  return new McpServers({
    ...settings.mcp,
    servers: isConfined || request.env[IN_A_SERVER] ? [] : servers,
    cwd: request.cwd,
    env: { ...rig.workspaces.commandEnv, [IN_A_SERVER]: "1" },
    room: () => ({
      tools: Math.min(MOST_TOOLS, MOST_TOOLS_IN_ALL - (toolNames.length - servers.length)),
      weight: models.ofSession(rig.ledger.state).contextWindow * WEIGHT_FOR_EACH_TOKEN,
      isDenied: (name) => toolNames.includes(name) || rig.permissions().deny.forSubject(name) !== undefined,
    }),
    onReady: (tools) => onReady(tools.map(adoptMcpTool)),
  });
}
