// One HTTP request, with a limit on the size of the response. No redirect is followed and no connection is kept.

import type { IncomingMessage } from "node:http";
import type { LookupFunction } from "node:net";
import { pipeline } from "node:stream";
import { FlotillaError, refusal } from "../../protocol/index.ts";
import { systemCodeOf } from "../../util/index.ts";
import { proxyAgentFor, proxyFor } from "./proxy.ts";
import { request } from "./request.ts";

export const MB: number = 1024 * 1024;

const HEADERS = {
  "user-agent": "Mozilla/5.0 (compatible; Flotilla)",
  "accept-encoding": "gzip, br",
};
const CAUSES: [codes: RegExp, cause: string][] = [
  [/^(ENOTFOUND|EAI_)/, "its name was not found"],
  [/^ECONNREFUSED/, "it refused the connection"],
  [/^(ECONNRESET|EPIPE|ERR_STREAM_PREMATURE_CLOSE)/, "the connection closed early"],
  [/CERT|SIGNATURE/, "its TLS certificate is not trusted"],
  [/^(Z_|ERR__ERROR)/, "its compressed body is damaged"],
  [/^HPE_/, "its answer is not valid HTTP"],
];

export interface HttpRequest {
  url: URL;
  headers: Record<string, string>;
  /** Makes it a POST. */
  body?: string;
}

export async function send(
  { url, headers, body }: HttpRequest,
  signal: AbortSignal,
  lookup?: LookupFunction,
): Promise<IncomingMessage> {
  const agent = (await proxyAgentFor(url, { signal })) ?? false;
  return request(url, {
    method: body ? "POST" : "GET",
    headers: { ...HEADERS, ...headers },
    agent,
    lookup,
    body,
    signal,
  });
}

/** Decompresses at most that many bytes of the body, and closes the connection. */
export async function readUpTo(response: IncomingMessage, maxBytes: number): Promise<Buffer> {
  const { createBrotliDecompress, createUnzip } = await import("node:zlib");
  const encoding = response.headers["content-encoding"]?.toLowerCase() ?? "";
  const unpacker = encoding === "br" ? createBrotliDecompress() : /gzip|deflate/.test(encoding) && createUnzip();
  const chunks: Buffer[] = [];
  let bytes = 0;
  // The pipeline's errors come out of this loop.
  for await (const chunk of unpacker ? pipeline(response, unpacker, () => {}) : response) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes >= maxBytes) break;
  }
  response.destroy();
  return Buffer.concat(chunks, Math.min(bytes, maxBytes));
}

export async function bodyOf(response: IncomingMessage, maxBytes: number): Promise<Buffer> {
  const isTooLarge = Number(response.headers["content-length"]) > maxBytes;
  const body = isTooLarge ? undefined : await readUpTo(response, maxBytes + 1);
  if (body && body.length <= maxBytes) return body;
  response.destroy();
  throw refusal(`The answer is larger than the limit of ${maxBytes / MB} MB. Look for a smaller source.`);
}

/** Only the error's code is shown: its message can hold the server's words. */
export function describeNetworkError(error: unknown, url: URL, remedy: string): unknown {
  const code = systemCodeOf(error);
  if (!code || error instanceof FlotillaError) return error;
  const cause = CAUSES.find(([codes]) => codes.test(code))?.[1] ?? "the connection failed";
  const from = `${url.host}${proxyFor(url) && " through the proxy"}`;
  return new ConnectionError("refused", `Could not read from ${from}: ${cause} (${code}). ${remedy}`);
}

export class ConnectionError extends FlotillaError {}
