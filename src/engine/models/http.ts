// HTTP on node:http: it has no timeout of its own to cut a slow model off, and costs a fraction of fetch's CPU.

import { type Agent, request as httpRequest, type IncomingMessage } from "node:http";
import { Readable } from "node:stream";
import { systemCodeOf } from "../../protocol/index.ts";
import { proxyAgentFor } from "../network/index.ts";
import { connectionError, ModelError } from "./errors.ts";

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
  const send = target.protocol === "https:" ? (await import("node:https")).request : httpRequest;
  const agent = await agentFor(target);
  const response = await new Promise<IncomingMessage>(function attempt(resolve, reject) {
    if (signal.aborted) return reject(signal.reason);
    let answered = false;
    const request = send(target, { method: "POST", headers, agent }, (incoming) => {
      answered = true;
      resolve(incoming);
    });
    // Not the signal option: on Node 20, an abort after the last byte has arrived is an uncaught error.
    const abort = () => request.destroy();
    signal.addEventListener("abort", abort);
    request.once("close", () => signal.removeEventListener("abort", abort));
    request.end(body).on("error", (error) => {
      // llama.cpp closes a connection that it has said it would keep, so the next request on it never arrives.
      const wasStale = request.reusedSocket && !answered && /^(ECONNRESET|EPIPE)$/.test(systemCodeOf(error) ?? "");
      if (wasStale) attempt(resolve, reject);
      else reject(connectionError(error, url));
    });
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
  (request: Pick<Post, "signal" | "onActivity">): typeof fetch =>
  async (url, init) => {
    const headers = Object.fromEntries(new Headers(init?.headers));
    const answer = await post({ ...request, url: String(url), headers, body: String(init?.body) });
    return new Response(Readable.toWeb(Readable.from(answer.body)) as ReadableStream, {
      status: answer.status,
      headers: Object.entries(answer.headers).map(([name, value]): [string, string] => [name, String(value)]),
    });
  };
