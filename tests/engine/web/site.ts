// Web servers on loopback, and a session that may read from them.
import dns from "node:dns";
import { once } from "node:events";
import { createServer, type IncomingMessage, type OutgoingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished, vi } from "vitest";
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
  const server = createServer((request, response) => {
    hits.push(request.url ?? "");
    const handler = routes[request.url ?? ""] ?? routes["*"];
    return handler ? handler(response, request) : response.writeHead(404).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  return { server, port, hits, url: `http://127.0.0.1:${port}` };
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

/** Time still passes, and the test can also skip ahead. */
export function skippableTime() {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  return (ms: number) => vi.advanceTimersByTime(ms);
}

export const unquoted = (text: string) =>
  text
    .split("\n")
    .flatMap((line) => (line.startsWith("> ") ? line.slice(2) : []))
    .join("\n");
