// Sends one search, and makes sense of a reply that holds no results.

import { refusal } from "../../../protocol/index.ts";
import { formatDuration, oneLine, quote } from "../../../text/index.ts";
import { withinTime } from "../../../util/index.ts";
import { bodyOf, explained, MB, type Outgoing, retryAfterMsIn, send } from "../../network/index.ts";
import { BAD_KEY, NO_CREDIT, type Service } from "./service.ts";

const MOST_MS = 30_000;
const MOST_BYTES = 4 * MB;
const CHECK_SETTINGS = "The user should check search.provider and search.baseUrl in the settings.";

export interface Reply {
  status: number;
  body: string;
  /** How long the service asks to be left alone. */
  waitMs?: number;
}

export function exchange(outgoing: Outgoing, signal: AbortSignal): Promise<Reply> {
  const { url } = outgoing;
  const late = refusal(`${url.host} did not answer the search within ${formatDuration(MOST_MS)}. Try again later.`);
  return withinTime({ ms: MOST_MS, late, signal }, async (timed) => {
    try {
      const response = await send(outgoing, timed);
      const body = (await bodyOf(response, MOST_BYTES)).toString();
      return { status: response.statusCode ?? 0, body, waitMs: retryAfterMsIn(response.headers) ?? waitIn(body) };
    } catch (error) {
      throw explained(error, url, CHECK_SETTINGS);
    }
  });
}

function waitIn(body: string): number | undefined {
  const ms = Number(/"retry_after_seconds":\s*([\d.]+)/.exec(body)?.[1]) * 1000;
  return ms >= 0 ? ms : undefined;
}

/** Without a key, a cap comes under several statuses, and from an MCP server even under 200. */
export const isLimit = ({ keysAt }: Service, { status, body }: Reply): boolean =>
  status === 429 ||
  (keysAt !== undefined && ([402, 432, 433].includes(status) || /retry_after_seconds|rate limit|keyless/i.test(body)));

export function adviceOn(service: Service, { status, body }: Reply): string {
  const own = service.explain?.(status, body);
  if (own) return own;
  if (status === 401) return BAD_KEY;
  if (status === 402) return NO_CREDIT;
  if (status === 400) return "It refuses the query. Try a shorter, plainer one.";
  if (status === 429) return "Its rate limit is reached.";
  if (status >= 500) return "It is failing. Try again later.";
  return `${status >= 300 && status < 400 ? "It redirects" : "The answer holds no search results"}. ${CHECK_SETTINGS}`;
}

/** The service's own words on an error, as a quoted line. */
export function complaintIn({ body }: Reply, key: string | undefined): string {
  const words = /"(?:detail|error|message|text)":\s*"((?:[^"\\]|\\.){1,2000})"/.exec(body)?.[1];
  if (!words) return "";
  const unescaped = words.replace(/\\(["/\\])/g, "$1");
  return `\n${quote(oneLine(key ? unescaped.replaceAll(key, "[key]") : unescaped, 300))}`;
}
