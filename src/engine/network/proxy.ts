// Which way a request leaves the machine: direct, or through the proxy that the environment names.
import type { Agent } from "node:http";
import { getProxyForUrl } from "proxy-from-env";
import { CONNECTING } from "./request.ts";

const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;

/** Empty if the request goes direct. */
export const proxyFor = (url: URL): string => (LOOPBACK.test(url.hostname) ? "" : getProxyForUrl(url.href));

/** Undefined if the request goes direct. */
export async function proxyAgentFor(
  url: URL,
  options: { keepAlive?: boolean; signal?: AbortSignal },
): Promise<Agent | undefined> {
  const proxy = proxyFor(url);
  if (!proxy) return undefined;
  const { HttpProxyAgent, HttpsProxyAgent } = await import("./proxy-agents.ts");
  return new (url.protocol === "https:" ? HttpsProxyAgent : HttpProxyAgent)(proxy, { ...CONNECTING, ...options });
}

/** For a library that makes its own requests, on connections that it keeps. */
export async function keepAliveAgentFor(url: URL): Promise<Agent> {
  const { Agent: Direct } = url.protocol === "https:" ? await import("node:https") : await import("node:http");
  return (await proxyAgentFor(url, { keepAlive: true })) ?? new Direct({ ...CONNECTING, keepAlive: true });
}
