// Web servers on loopback, and a session that may read from them.

import dns from "node:dns";
import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import { onTestFinished, vi } from "vitest";
import { serveHttp } from "../../support/http.ts";
import { call } from "../../support/library.ts";
import { openTools, type ToolsOptions } from "../../support/tools.ts";

export type Handler = (response: ServerResponse, request: IncomingMessage) => unknown;

export const fetchUrl = (url: string, offset?: number) => call("fetch_url", { url, offset });
export const webSearch = (query: string) => call("web_search", { query });

export const sending =
  (body: string | Buffer, type = "text/plain", headers: OutgoingHttpHeaders = {}): Handler =>
  (response) =>
    response.writeHead(200, { "content-type": type, ...headers }).end(body);

export const redirecting =
  (location: string): Handler =>
  (response) =>
    response.writeHead(302, { location }).end();

/** Routes are by path, and `*` takes the rest. */
export async function serve(routes: Record<string, Handler>) {
  const hits: string[] = [];
  const site = await serveHttp((request, response) => {
    hits.push(request.url ?? "");
    const handler = routes[request.url ?? ""] ?? routes["*"];
    return handler ? handler(response, request) : response.writeHead(404).end();
  });
  return { ...site, hits };
}

export const openReader = (options: ToolsOptions = {}, allowHosts = ["127.0.0.1"]) =>
  openTools({ ...options, settings: { fetch: { allowHosts }, ...options.settings } });

/** Stands in for DNS, so that no name leaves the machine. */
export function resolveNames(names: Record<string, string[]>) {
  const lookup = vi.spyOn(dns.promises, "lookup").mockImplementation((async (name: string) => {
    if (!names[name]) throw Object.assign(new Error("not found"), { code: "ENOTFOUND" });
    return names[name].map((address) => ({ address, family: address.includes(":") ? 6 : 4 }));
  }) as never);
  onTestFinished(() => lookup.mockRestore());
  return lookup;
}

export const unquoted = (text: string) =>
  text
    .split("\n")
    .flatMap((line) => (line.startsWith("> ") ? line.slice(2) : []))
    .join("\n");
