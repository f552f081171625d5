// A request to a model: on a keep-alive connection, with a callback for any activity.

import type { Agent, IncomingMessage } from "node:http";
import { PassThrough } from "node:stream";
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

export interface StreamedResponse {
  status: number;
  headers: IncomingMessage["headers"];
  /** Passes the body on as it arrives, and resolves at its end. If `onChunk` throws, it closes the connection and rejects. */
  read(onChunk: (chunk: Buffer) => void): Promise<void>;
}

const agents = new Map<string, Promise<Agent | undefined>>();

function agentFor(url: URL): Promise<Agent | undefined> {
  const agent = agents.get(url.origin) ?? proxyAgentFor(url, { keepAlive: true });
  agents.set(url.origin, agent);
  return agent;
}

export async function post({ url, headers, body, signal, onActivity }: Post): Promise<StreamedResponse> {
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
  const watch = status === 200 ? onActivity : () => {};
  return { status, headers: response.headers, read: (onChunk) => readBody(response, watch, onChunk) };
}

/** Stream events cost much less CPU than an async iterator. */
function readBody(response: IncomingMessage, onActivity: () => void, onChunk: (chunk: Buffer) => void): Promise<void> {
  return new Promise((resolve, reject) => {
    let bytes = 0;
    const cutOff = () => reject(new ModelError("transient", "the reply was cut off: the connection closed"));
    if (response.destroyed) return cutOff();
    response.on("end", resolve).on("error", cutOff);
    response.on("data", (chunk: Buffer) => {
      try {
        bytes += chunk.length;
        if (bytes > MAX_RESPONSE_BYTES) throw new ModelError("invalid", "the reply went on past 64 MB");
        onActivity();
        onChunk(chunk);
      } catch (error) {
        reject(error);
        response.destroy();
      }
    });
  });
}

/** The same, in the shape that AI SDK providers call. */
export const fetchFor =
  ({ signal, onActivity }: Pick<Post, "signal" | "onActivity">): typeof fetch =>
  async (url, init) => {
    const headers = Object.fromEntries(new Headers(init?.headers));
    const answer = await post({ signal, onActivity, url: String(url), headers, body: String(init?.body) });
    const body = new PassThrough();
    answer
      .read((chunk) => body.write(chunk))
      .then(
        () => body.end(),
        // The error reaches whoever reads the body, if anyone still does.
        (error) => body.on("error", () => {}).destroy(error),
      );
    return asResponse(answer.status, answer.headers, body);
  };
