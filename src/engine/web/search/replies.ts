// Sends one search, and makes sense of a reply that holds no results.

import { refusal } from "../../../protocol/index.ts";
import { formatDuration, oneLine, quote } from "../../../text/index.ts";
import { withinTime } from "../../../util/index.ts";
import { bodyOf, describeNetworkError, type HttpRequest, MB, retryAfterMsIn, send } from "../../network/index.ts";
import { BAD_KEY, NO_CREDIT, type SearchProvider } from "./provider.ts";

const TIMEOUT_MS = 30_000;
const MAX_BYTES = 4 * MB;
const CHECK_SETTINGS = "The user should check search.provider and search.baseUrl in the settings.";

export interface Reply {
  status: number;
  body: string;
  /** The retry delay that the provider asks for. */
  waitMs?: number;
}

export function sendSearch(outgoing: HttpRequest, signal: AbortSignal): Promise<Reply> {
  const { url } = outgoing;
  const late = refusal(`${url.host} did not answer the search within ${formatDuration(TIMEOUT_MS)}. Try again later.`);
  return withinTime({ ms: TIMEOUT_MS, late, signal }, async (timed) => {
    try {
      const response = await send(outgoing, timed);
      const body = (await bodyOf(response, MAX_BYTES)).toString();
      return { status: response.statusCode ?? 0, body, waitMs: retryAfterMsIn(response.headers) ?? waitIn(body) };
    } catch (error) {
      throw describeNetworkError(error, url, CHECK_SETTINGS);
    }
  });
}

function waitIn(body: string): number | undefined {
  const ms = Number(/"retry_after_seconds":\s*([\d.]+)/.exec(body)?.[1]) * 1000;
  return ms >= 0 ? ms : undefined;
}

/** Without a key, a used-up quota is reported with several statuses, and by an MCP server even with 200. */
export const isRateLimited = ({ signUpUrl }: SearchProvider, { status, body }: Reply): boolean =>
  status === 429 ||
  (signUpUrl !== undefined &&
    ([402, 432, 433].includes(status) || /retry_after_seconds|rate limit|keyless/i.test(body)));

export function adviceOn(provider: SearchProvider, { status, body }: Reply): string {
  const own = provider.explain?.(status, body);
  if (own) return own;
  if (status === 401) return BAD_KEY;
  if (status === 402) return NO_CREDIT;
  if (status === 400) return "It refuses the query. Try a shorter, plainer one.";
  if (status === 429) return "Its rate limit is reached.";
  if (status >= 500) return "It is failing. Try again later.";
  return `${status >= 300 && status < 400 ? "It redirects" : "The answer holds no search results"}. ${CHECK_SETTINGS}`;
}

/** The provider's error message, as a quoted line. */
export function errorMessageIn({ body }: Reply, key: string | undefined): string {
  const words = /"(?:detail|error|message|text)":\s*"((?:[^"\\]|\\.){1,2000})"/.exec(body)?.[1];
  if (!words) return "";
  const unescaped = words.replace(/\\(["/\\])/g, "$1");
  return `\n${quote(oneLine(key ? unescaped.replaceAll(key, "[key]") : unescaped, 300))}`;
}
