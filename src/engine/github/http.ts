// One GET, bounded in time and memory.

import type { IncomingHttpHeaders } from "node:http";
import { refusal } from "../../protocol/index.ts";
import { formatDuration } from "../../text/index.ts";
import { withinTime } from "../../util/index.ts";
import { describeNetworkError, type HttpRequest, readUpTo, send } from "../network/index.ts";

const TIMEOUT_MS = 60_000;

export interface HttpResponse {
  status: number;
  headers: IncomingHttpHeaders;
  /** Only its start, if it is longer than was asked for. */
  body: Buffer;
}

export function get(outgoing: HttpRequest, maxBytes: number, signal: AbortSignal): Promise<HttpResponse> {
  const { url } = outgoing;
  const late = refusal(`${url.origin} did not answer within ${formatDuration(TIMEOUT_MS)}. Try again later.`);
  return withinTime({ ms: TIMEOUT_MS, late, signal }, async (timed) => {
    try {
      const response = await send(outgoing, timed);
      return { status: response.statusCode ?? 0, headers: response.headers, body: await readUpTo(response, maxBytes) };
    } catch (error) {
      throw describeNetworkError(error, url, "Try again later, or have the user check the network and github.baseUrl.");
    }
  });
}
