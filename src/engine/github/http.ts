// One GET, bounded in time and memory.

import type { IncomingHttpHeaders } from "node:http";
import { refusal } from "../../protocol/index.ts";
import { formatDuration } from "../../text/index.ts";
import { withinTime } from "../../util/index.ts";
import { explained, type Outgoing, send, startOf } from "../network/index.ts";

const MOST_MS = 60_000;

export interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  /** Only its start, if it is longer than was asked for. */
  body: Buffer;
}

export function get(outgoing: Outgoing, mostBytes: number, signal: AbortSignal): Promise<Answer> {
  const { url } = outgoing;
  const late = refusal(`${url.origin} did not answer within ${formatDuration(MOST_MS)}. Try again later.`);
  return withinTime({ ms: MOST_MS, late, signal }, async (timed) => {
    try {
      const response = await send(outgoing, timed);
      return { status: response.statusCode ?? 0, headers: response.headers, body: await startOf(response, mostBytes) };
    } catch (error) {
      throw explained(error, url, "Try again later, or have the user check the network and github.baseUrl.");
    }
  });
}
