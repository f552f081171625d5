// The search services, each refusing what the real one refuses.
import type { IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { serve } from "./site.ts";

export const KEY = "key-0123456789";
export const HIT = { url: "https://tides.example/moon", title: "Tides & the moon", snippet: "The moon pulls the sea." };

export interface Answer {
  status?: number;
  headers?: Record<string, string>;
  body: unknown;
}

interface Asked {
  route: string;
  params: URLSearchParams;
  headers: IncomingMessage["headers"];
  json: Record<string, unknown>;
}

const NOT_FOUND = { status: 404, body: "Not Found" };
const { url, title, snippet } = HIT;
const isCount = (count: unknown, most: number) => Number.isInteger(count) && Number(count) > 0 && Number(count) <= most;
const hasOnly = (json: object, keys: string[]) => Object.keys(json).every((key) => keys.includes(key));

function searxng({ route, params }: Asked): Answer {
  if (route !== "GET /search") return NOT_FOUND;
  if (!params.get("q")) return { status: 400, body: { error: "No query" } };
  if (params.get("format") !== "json") return { body: "<html>results</html>" };
  return { body: { query: params.get("q"), results: [{ url, title, content: snippet }], unresponsive_engines: [] } };
}

function tavily({ route, headers, json }: Asked): Answer {
  const failure = (status: number, error: string) => ({ status, body: { detail: { error } } });
  if (route !== "POST /search") return NOT_FOUND;
  const isKeyless = headers["x-tavily-access-mode"] === "keyless" && !headers.authorization;
  if (!isKeyless && headers.authorization !== `Bearer ${KEY}`)
    return failure(401, `Unauthorized: invalid API key ${headers.authorization}`);
  if (typeof json.query !== "string" || json.query.length > 400) return failure(400, "Query is invalid.");
  if (!isCount(json.max_results, 20) || !hasOnly(json, ["query", "max_results", "search_depth", "topic"]))
    return failure(400, "Invalid parameter.");
  return { body: { query: json.query, results: [{ url, title, content: snippet, score: 0.9 }], response_time: 1 } };
}

function brave({ route, params, headers }: Asked): Answer {
  const failure = (code: string) => ({
    status: 422,
    body: { type: "ErrorResponse", error: { status: 422, code, detail: "Unable to validate the request." } },
  });
  if (route !== "GET /res/v1/web/search") return NOT_FOUND;
  if (headers["x-subscription-token"] !== KEY) return failure("SUBSCRIPTION_TOKEN_INVALID");
  const query = params.get("q") ?? "";
  if (!query || query.length > 400 || query.split(" ").length > 50 || !isCount(Number(params.get("count")), 20))
    return failure("VALIDATION");
  const results = [{ url, title: "Tides &amp; the moon", description: "The <strong>moon</strong> pulls the sea." }];
  return { body: { type: "search", web: query === "nothing" ? undefined : { results } } };
}

function exa(asked: Asked): Answer {
  const { route, headers, json } = asked;
  if (route === "POST /mcp") return exaMcp(asked);
  if (route !== "POST /search") return NOT_FOUND;
  if (headers["x-api-key"] !== KEY) return { status: 401, body: { error: "Invalid API key", tag: "INVALID_API_KEY" } };
  if (typeof json.query !== "string" || !isCount(json.numResults, 100))
    return { status: 400, body: { error: "Invalid request body", tag: "INVALID_REQUEST_BODY" } };
  return { body: { results: [{ id: url, url, title, highlights: json.contents ? [snippet] : undefined }] } };
}

function exaMcp({ headers: { accept = "" }, json }: Asked): Answer {
  const failure = (status: number, message: string) => ({ status, body: { error: { code: -32000, message } } });
  if (!accept.includes("application/json") || !accept.includes("text/event-stream"))
    return failure(406, "Not Acceptable");
  const params = json.params as { name?: string; arguments?: { query?: string } } | undefined;
  if (
    json.jsonrpc !== "2.0" ||
    json.method !== "tools/call" ||
    params?.name !== "web_search_exa" ||
    !params.arguments?.query
  )
    return failure(400, "Bad Request");
  const hit = (link: string) => `Title: ${title}\nURL: ${link}\nPublished: N/A\nHighlights:\n${snippet}`;
  const result = { content: [{ type: "text", text: `${hit(url)}\n\n---\n\n${hit(`${url}/2`)}` }] };
  const body = `event: message\ndata: ${JSON.stringify({ jsonrpc: "2.0", id: json.id, result })}\n\n`;
  return { headers: { "content-type": "text/event-stream" }, body };
}

const SERVICES = { searxng, tavily, brave, exa };
export type Provider = keyof typeof SERVICES;

/** The first requests get the `faults`, one each. */
export async function startService(provider: Provider, faults: Answer[] = []) {
  const times: number[] = [];
  const site = await serve({
    async "*"(response, request) {
      const fault = faults[times.push(Date.now()) - 1];
      const { pathname, searchParams: params } = new URL(request.url ?? "", "http://127.0.0.1");
      const json = request.headers["content-type"] === "application/json" ? JSON.parse(await text(request)) : {};
      const asked = { route: `${request.method} ${pathname}`, params, headers: request.headers, json };
      const { status = 200, headers, body } = fault ?? SERVICES[provider](asked);
      response.writeHead(status, { "content-type": "application/json", ...headers });
      response.end(typeof body === "string" ? body : JSON.stringify(body));
    },
  });
  return { ...site, times };
}
