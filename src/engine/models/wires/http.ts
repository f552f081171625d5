// A request to a model: on a kept connection, and watched for signs of life.

import type { Agent, IncomingMessage } from "node:http";
import { asResponse, proxyAgentFor, request } from "../../network/index.ts";
import { connectionError, ModelError } from "../errors.ts";

const MAX_RESPONSE_BYTES = 64 * 1024 * 1024;

export interface Post {
  url: string;
  headers: Record<string, string>;
  body: string;
  signal: AbortSignal;
  onActivity(): void;
}

export interface Answer {
  status: number;
  headers: IncomingMessage["headers"];
  body: AsyncIterable<Buffer>;
}

const agents = new Map<string, Promise<Agent | undefined>>();

function agentFor(url: URL): Promise<Agent | undefined> {
  const agent = agents.get(url.origin) ?? proxyAgentFor(url, { keepAlive: true });
  agents.set(url.origin, agent);
  return agent;
}

export async function post({ url, headers, body, signal, onActivity }: Post): Promise<Answer> {
  const target = new URL(url);
  const agent = await agentFor(target);
  const response = await request(target, { method: "POST", headers, agent, body, signal }).catch((error: unknown) => {
    throw signal.aborted ? error : connectionError(error, url);
  });
  const status = response.statusCode ?? 0;
  if (status === 200 && response.headers["content-type"]?.startsWith("text/html")) {
    response.destroy();
    throw new ModelError("invalid", "the server answered with a web page; check the baseUrl");
  }

  async function* chunks(): AsyncGenerator<Buffer> {
    let bytes = 0;
    try {
      for await (const chunk of response as AsyncIterable<Buffer>) {
        bytes += chunk.length;
        if (bytes > MAX_RESPONSE_BYTES) break;
        if (status === 200) onActivity();
        yield chunk;
      }
    } catch {
      throw new ModelError("transient", "the reply was cut off: the connection closed");
    }
    if (bytes > MAX_RESPONSE_BYTES) throw new ModelError("invalid", "the reply went on past 64 MB");
  }
  return { status, headers: response.headers, body: chunks() };
}

/** The same, in the shape that AI SDK providers call. */
export const fetchFor =
  (watch: Pick<Post, "signal" | "onActivity">): typeof fetch =>
  async (url, init) => {
    const headers = Object.fromEntries(new Headers(init?.headers));
    const answer = await post({ ...watch, url: String(url), headers, body: String(init?.body) });
    return asResponse(answer.status, answer.headers, answer.body);
  };
