// A server at a URL. Node's own fetch would ignore the proxy, cut a quiet stream after 300 s, and read without limit.

import type { IncomingMessage } from "node:http";
import {
  type FetchLike,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { asResponse, describeNetworkError, proxyAgentFor, request } from "../network/index.ts";
import type { McpServer } from "../settings/index.ts";
import type { OutputLimiter } from "./output-limiter.ts";

const WITHOUT_BODY = [204, 205, 304];

/** The server has restarted, or let our session lapse. It has not acted on the request. */
export class SessionExpiredError extends Error {}

export interface HttpOptions {
  limiter: OutputLimiter;
  /** Called when a response is cut off, since the SDK would leave its call waiting. */
  onDisconnect(): void;
}

export function httpTransport(
  { type, url, headers }: Exclude<McpServer, { type: "stdio" }>,
  setup: HttpOptions,
): Transport {
  const Kind = type === "sse" ? SSEClientTransport : StreamableHTTPClientTransport;
  return new Kind(new URL(url), { fetch: fetchThrough(setup), requestInit: { headers: checked(headers) } });
}

/** The error of `Headers` would quote the value, which is often a key. */
function checked(headers: Record<string, string>): Record<string, string> {
  if (Object.values(headers).some((value) => /[^\t -~]/.test(value.trim())))
    throw new Error("one of its headers has a character that HTTP does not allow");
  return headers;
}

const fetchThrough =
  (setup: HttpOptions): FetchLike =>
  async (address, { method = "GET", headers, body, signal } = {}) => {
    const url = new URL(address);
    const agent = (await proxyAgentFor(url, {})) ?? false;
    const options = {
      method,
      agent,
      headers: Object.fromEntries(new Headers(headers)),
      body,
      signal: signal ?? undefined,
    };
    const response = await request(url, options).catch((error: unknown) => {
      throw signal?.aborted ? error : describeNetworkError(error, url, "");
    });
    const status = response.statusCode ?? 0;
    if (status === 401 || status === 403) {
      response.destroy();
      throw new Error(`it answered HTTP ${status}. Give it a token in its headers: signing in is not supported`);
    }
    if (status === 404 && method === "POST") {
      response.destroy();
      const Kind = new Headers(headers).has("mcp-session-id") ? SessionExpiredError : Error;
      throw new Kind("it answered HTTP 404. Check its url, and whether its type is http or sse");
    }
    const onDisconnect = () => method === "POST" && !signal?.aborted && setup.onDisconnect();
    const chunks = WITHOUT_BODY.includes(status)
      ? void response.resume()
      : metered(response, { ...setup, onDisconnect });
    return asResponse(status, response.headers, chunks);
  };

async function* metered(response: IncomingMessage, { limiter, onDisconnect }: HttpOptions): AsyncGenerator<Buffer> {
  const hasEvents = response.headers["content-type"]?.startsWith("text/event-stream");
  let unfinished = 0;
  try {
    for await (const chunk of response as AsyncIterable<Buffer>) {
      unfinished += chunk.length;
      if (!limiter.bytes(chunk.length, unfinished)) return;
      if (hasEvents && (chunk.includes("\n\n") || chunk.includes("\r\n\r\n"))) unfinished = 0;
      yield chunk;
    }
  } catch {
    onDisconnect();
  }
}
