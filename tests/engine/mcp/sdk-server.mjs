// A server made with the official SDK. As a program: sdk-server.mjs <serve|reject>, for what it does with older clients.
import { fileURLToPath } from "node:url";
import { fromJsonSchema, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

export function sdkServer({ era }) {
  const server = new McpServer({ name: "sdk", version: "1" });
  const inputSchema = fromJsonSchema({
    type: "object",
    properties: { region: { type: "string", "x-mcp-header": "Region" } },
  });
  server.registerTool("where", { inputSchema }, ({ region }) => ({
    content: [{ type: "text", text: `${era} in ${region}` }],
  }));
  server.registerTool("summary", {}, () => ({
    content: [{ type: "text", text: "Found 2 rows." }],
    structuredContent: { rows: [1, 2] },
  }));
  server.registerTool("repeat", {}, () => ({
    content: [{ type: "text", text: '{ "b": 2, "once": 1 }' }],
    structuredContent: { once: 1, b: 2 },
  }));
  return server;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) serveStdio(sdkServer, { legacy: process.argv[2] });
