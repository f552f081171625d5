// Exa has an API for those with a key, and an MCP server for those without.
import { createParser } from "eventsource-parser";
import * as z from "zod";
import { type Hit, MAX_HITS, postRequest, type SearchProvider } from "./provider.ts";

const REPLY = z.object({
  results: z.array(
    z.object({ url: z.string(), title: z.string().nullish(), highlights: z.array(z.string()).nullish() }),
  ),
});
const TOOL_REPLY = z.object({
  result: z.object({ content: z.array(z.object({ text: z.string() })), isError: z.literal(false).optional() }),
});

export const exa = (key: string): SearchProvider => ({
  name: "Exa",
  baseUrl: "https://api.exa.ai",
  path: "/search",
  gapMs: 200,
  request: (query, endpoint) =>
    postRequest(endpoint, { query, numResults: MAX_HITS, contents: { highlights: true } }, { "x-api-key": key }),
  read: (body) => ({
    hits: REPLY.parse(JSON.parse(body)).results.map((hit) => ({ ...hit, snippet: hit.highlights?.join(" … ") })),
  }),
});

export const keylessExa: SearchProvider = {
  name: "Exa",
  baseUrl: "https://mcp.exa.ai",
  path: "/mcp",
  gapMs: 600,
  signUpUrl: "dashboard.exa.ai",
  request(query, endpoint) {
    const params = { name: "web_search_exa", arguments: { query, numResults: MAX_HITS } };
    const call = { jsonrpc: "2.0", id: 1, method: "tools/call", params };
    return postRequest(endpoint, call, { accept: "application/json, text/event-stream" });
  },
  read(body) {
    const { content } = TOOL_REPLY.parse(JSON.parse(lastMessageIn(body))).result;
    return { hits: content.flatMap(({ text }) => text.split(/\n+---\n+(?=Title:)/).flatMap(hitIn)) };
  },
};

/** The server chooses between a stream of events and plain JSON. */
function lastMessageIn(body: string): string {
  const events: string[] = [];
  createParser({ onEvent: ({ data }) => events.push(data) }).feed(`${body}\n\n`);
  return events.at(-1) ?? body;
}

function hitIn(block: string): Hit[] {
  const url = /^URL: *(\S+)/m.exec(block)?.[1];
  const [title, snippet] = [/^Title: *(.*)/m.exec(block)?.[1], /^(?:Highlights|Text):(.*)/ms.exec(block)?.[1]];
  return url ? [{ url, title, snippet }] : [];
}
