// The test server, as an entry of mcpServers: a program, or on loopback.

import type { ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import type { SessionEvent } from "flotilla-agents";
import { serveHttp } from "../../support/http.ts";
import { answerTo } from "./server.mjs";

export const SERVER = fileURLToPath(new URL("server.mjs", import.meta.url));

export const program = (...args: string[]) => ({ command: process.execPath, args: [SERVER, ...args] });

export const warningsIn = (events: SessionEvent[]) =>
  events.flatMap((event) => (event.type === "warning" ? event.text : [])).join("\n");

export const pidsIn = (log = "") => [...log.matchAll(/^pid (\d+)/gm)].map(([, pid]) => Number(pid));

/** Streamable HTTP at /mcp and SSE at /sse, both behind the token `sesame`. */
export async function listen() {
  const seen: string[] = [];
  let session = 1;
  let stream: ServerResponse | undefined;
  const events = (response: ServerResponse) => response.writeHead(200, { "content-type": "text/event-stream" });
  const { url: base } = await serveHttp(async (request, response) => {
    const route = `${request.method} ${request.url}`;
    seen.push(route);
    if (request.headers.authorization !== "Bearer sesame") return response.writeHead(401).end();
    if (route === "GET /sse") {
      stream = events(response);
      return stream.write("event: endpoint\ndata: /messages\n\n");
    }
    if (request.method !== "POST") return response.writeHead(405).end();
    if (request.url === "/broken") return response.writeHead(502).end();
    if (Number(request.headers["mcp-session-id"] ?? session) !== session) return response.writeHead(404).end();
    const message = JSON.parse(await text(request));
    if (message.params?.name === "crash")
      return request.url === "/mcp" ? events(response).write(": …\n", () => response.destroy()) : stream?.destroy();
    const answer = answerTo(message);
    if (answer && request.url === "/mcp") {
      response.setHeader("mcp-session-id", session);
      return events(response).end(`data: ${JSON.stringify(answer)}\n\n`);
    }
    if (answer) stream?.write(`data: ${JSON.stringify(answer)}\n\n`);
    response.writeHead(202).end();
  });
  const headers = { Authorization: "Bearer sesame" };
  return {
    seen,
    restart: () => void session++,
    http: { type: "http" as const, url: `${base}/mcp`, headers },
    sse: { type: "sse" as const, url: `${base}/sse`, headers },
  };
}
