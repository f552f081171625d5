// HTTP on node:http: it has no timeout of its own, takes a proxy's agent, and costs a fraction of fetch's CPU.
import type { IncomingHttpHeaders, IncomingMessage, RequestOptions } from "node:http";
import { Readable } from "node:stream";
import { systemCodeOf } from "../../util/index.ts";

/** Node 20 gives each of a host's addresses 250 ms, which is too little for a distant server with no IPv6 route. */
export const CONNECTING = { autoSelectFamilyAttemptTimeout: 2500 } as const;

/** The signal also cuts the body of the answer. */
export function request(
  url: URL,
  { body, signal, ...options }: RequestOptions & { body?: unknown },
): Promise<IncomingMessage> {
  // An import reads every export, and on newer Nodes one of them loads all of undici.
  const { request: send } =
    url.protocol === "https:" ? process.getBuiltinModule("node:https") : process.getBuiltinModule("node:http");
  return new Promise(function attempt(resolve, reject) {
    if (signal?.aborted) return reject(signal.reason);
    let answered = false;
    const outgoing = send(url, { ...CONNECTING, ...options }, (incoming) => {
      answered = true;
      resolve(incoming);
    });
    // Not the signal option: on Node 20, an abort after the last byte has arrived is an uncaught error.
    const abort = () => outgoing.destroy();
    signal?.addEventListener("abort", abort);
    outgoing.once("close", () => signal?.removeEventListener("abort", abort));
    outgoing.end(body).on("error", (error) => {
      // llama.cpp closes a connection that it has said it would keep, so the next request on it never arrives.
      const wasStale = outgoing.reusedSocket && !answered && /^(ECONNRESET|EPIPE)$/.test(systemCodeOf(error) ?? "");
      if (wasStale) attempt(resolve, reject);
      else reject(signal?.aborted ? signal.reason : error);
    });
  });
}

/** For a library that expects `fetch`. */
export const asResponse = (status: number, headers: IncomingHttpHeaders, body?: AsyncIterable<Buffer>): Response =>
  new Response(body && (Readable.toWeb(Readable.from(body, { objectMode: false })) as ReadableStream), {
    status,
    headers: Object.entries(headers).map(([name, value]): [string, string] => [name, String(value)]),
  });

/** The header holds seconds or a date. */
export const retryAfterMsIn = ({ "retry-after": after = "" }: IncomingHttpHeaders): number | undefined =>
  [Number(after || undefined) * 1000, Date.parse(after) - Date.now()].find((ms) => ms >= 0);
