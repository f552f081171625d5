// One GET, bounded in time and memory. Not fetch, which ignores proxy variables.

import { get as httpGet, type IncomingHttpHeaders, type IncomingMessage } from "node:http";
import { pipeline } from "node:stream";
import { formatDuration, messageOf, refusal, systemCodeOf } from "../../protocol/index.ts";
import { proxyAgentFor } from "../network/index.ts";

const DEADLINE_MS = 60_000;

export interface Get {
  headers: Record<string, string>;
  /** The connection is closed once this many bytes have come. */
  mostBytes: number;
  signal: AbortSignal;
}

export interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

export async function get(url: URL, { headers, mostBytes, signal }: Get): Promise<Answer> {
  const send = url.protocol === "https:" ? (await import("node:https")).get : httpGet;
  const agent = await proxyAgentFor(url, {});
  signal.throwIfAborted();
  const ending = new AbortController();
  const end = () => ending.abort();
  const deadline = setTimeout(end, DEADLINE_MS);
  signal.addEventListener("abort", end);
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const options = { headers: { ...headers, "accept-encoding": "gzip" }, agent, signal: ending.signal };
      send(url, options, resolve).on("error", reject);
    });
    return { status: response.statusCode ?? 0, headers: response.headers, body: await startOf(response, mostBytes) };
  } catch (error) {
    signal.throwIfAborted();
    if (ending.signal.aborted) {
      throw refusal(`${url.origin} did not answer within ${formatDuration(DEADLINE_MS)}. Try again later.`);
    }
    const cause = systemCodeOf(error) ?? messageOf(error);
    throw new ConnectionError(
      `The connection to ${url.origin} failed (${cause}). Try again later, or have the user check the network and github.baseUrl.`,
    );
  } finally {
    clearTimeout(deadline);
    signal.removeEventListener("abort", end);
  }
}

export class ConnectionError extends Error {}

async function startOf(response: IncomingMessage, mostBytes: number): Promise<Buffer> {
  const isZipped = response.headers["content-encoding"] === "gzip";
  // The pipeline's errors come out of the loop below.
  const body = isZipped ? pipeline(response, (await import("node:zlib")).createGunzip(), () => {}) : response;
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of body as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes >= mostBytes) break;
  }
  return Buffer.concat(chunks, Math.min(bytes, mostBytes));
}
