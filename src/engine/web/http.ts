// One HTTP request, and its body within a size. No redirect is followed and no connection is kept.

import { request as httpRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import type { LookupFunction } from "node:net";
import { pipeline, type Readable, type Transform } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import { FlotillaError, refusal, systemCodeOf } from "../../protocol/index.ts";
import { proxyAgentFor, proxyFor } from "../network/index.ts";

declare const FLOTILLA_VERSION: string;

export const MB: number = 1024 * 1024;

const HEADERS = {
  "user-agent": `Mozilla/5.0 (compatible; Flotilla/${FLOTILLA_VERSION})`,
  "accept-encoding": "gzip, br",
};
const DECOMPRESSORS = new Map<string, () => Transform>([
  ["gzip", createUnzip],
  ["x-gzip", createUnzip],
  ["deflate", createUnzip],
  ["br", createBrotliDecompress],
]);
const CAUSES: [codes: RegExp, cause: string][] = [
  [/^(ENOTFOUND|EAI_)/, "its name was not found"],
  [/^ECONNREFUSED/, "it refused the connection"],
  [/^(ECONNRESET|EPIPE|ERR_STREAM_PREMATURE_CLOSE)/, "the connection closed early"],
  [/CERT|SIGNATURE/, "its TLS certificate is not trusted"],
  [/^(Z_|ERR__ERROR)/, "its compressed body is damaged"],
  [/^HPE_/, "its answer is not valid HTTP"],
];

export interface Outgoing {
  url: URL;
  headers: Record<string, string>;
  /** Makes it a POST. */
  body?: string;
}

export async function send(
  { url, headers, body }: Outgoing,
  signal: AbortSignal,
  lookup?: LookupFunction,
): Promise<IncomingMessage> {
  const request = url.protocol === "https:" ? httpsRequest : httpRequest;
  const agent = (await proxyAgentFor(url, { signal })) ?? false;
  const options = { method: body ? "POST" : "GET", headers: { ...HEADERS, ...headers }, agent, signal, lookup };
  return new Promise((resolve, reject) => request(url, options, resolve).on("error", reject).end(body));
}

/** The limit holds both for what is sent and for what that unpacks to. */
export async function bodyOf(response: IncomingMessage, mostBytes: number): Promise<Buffer> {
  const tooLarge = refusal(`The answer is larger than the limit of ${mostBytes / MB} MB. Look for a smaller source.`);
  async function* limited(source: Readable): AsyncGenerator<Buffer> {
    let bytes = 0;
    for await (const chunk of source as AsyncIterable<Buffer>) {
      bytes += chunk.length;
      if (bytes > mostBytes) throw tooLarge;
      yield chunk;
    }
  }
  try {
    if (Number(response.headers["content-length"]) > mostBytes) throw tooLarge;
    const decompressor = DECOMPRESSORS.get(response.headers["content-encoding"]?.toLowerCase() ?? "")?.();
    const source = decompressor ? pipeline(limited(response), decompressor, () => {}) : response;
    const chunks: Buffer[] = [];
    for await (const chunk of limited(source)) chunks.push(chunk);
    return Buffer.concat(chunks);
  } finally {
    response.destroy();
  }
}

/** Only the error's code is shown: its message can hold the server's words. */
export function explained(error: unknown, url: URL, wayOut: string): unknown {
  const code = systemCodeOf(error);
  if (!code || error instanceof FlotillaError) return error;
  const cause = CAUSES.find(([codes]) => codes.test(code))?.[1] ?? "the connection failed";
  return refusal(
    `Could not read from ${url.host}${proxyFor(url) && " through the proxy"}: ${cause} (${code}). ${wayOut}`,
  );
}
