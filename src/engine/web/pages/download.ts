// One guarded request for a page, which ends in its bytes or in a redirect.

import { type IncomingMessage, STATUS_CODES } from "node:http";
import { refusal } from "../../../protocol/index.ts";
import { formatDuration } from "../../../text/index.ts";
import { withinTime } from "../../../util/index.ts";
import { bodyOf, describeNetworkError, MB, send } from "../../network/index.ts";
import type { Download } from "../reader/types.ts";
import { checkAddress } from "./guard.ts";

const MAX_BYTES = 20 * MB;
const TIMEOUT_MS = 30_000;
const REDIRECTS = [301, 302, 303, 307, 308];
const ACCEPT = "text/markdown, text/html;q=0.9, application/pdf;q=0.8, */*;q=0.7";
const MEDIA = /^(image(?!\/svg)|audio|video|font)\//;

export function download(
  url: URL,
  allowHosts: readonly string[],
  signal: AbortSignal,
): Promise<Download | { location: string }> {
  const late = refusal(`${url.host} did not send the page within ${formatDuration(TIMEOUT_MS)}. Try another source.`);
  return withinTime({ ms: TIMEOUT_MS, late, signal }, async (timed) => {
    let response: IncomingMessage | undefined;
    try {
      const lookup = await checkAddress(url, allowHosts);
      timed.throwIfAborted();
      response = await send({ url, headers: { accept: ACCEPT } }, timed, lookup);
      return await receive(url, response);
    } catch (error) {
      throw describeNetworkError(error, url, "Check the URL, or try another source.");
    } finally {
      response?.destroy();
    }
  });
}

async function receive(url: URL, response: IncomingMessage): Promise<Download | { location: string }> {
  const { statusCode: status = 0, headers } = response;
  // Node reads headers as Latin-1, and servers send UTF-8.
  if (REDIRECTS.includes(status) && headers.location)
    return { location: Buffer.from(headers.location, "latin1").toString() };
  if (status >= 300)
    throw refusal(`${url.href} answered HTTP ${status} (${STATUS_CODES[status] ?? "unknown"}). ${remedyFor(status)}`);
  const contentType = headers["content-type"]?.toLowerCase() ?? "";
  const medium = MEDIA.exec(contentType)?.[1];
  if (medium) throw refusal(`This is not text but ${medium} data. Only HTML, text, JSON and PDF can be read.`);
  return { url: url.href, contentType, bytes: await bodyOf(response, MAX_BYTES) };
}

function remedyFor(status: number): string {
  if (status === 407) return "The proxy wants a user name and password, which the user can put in its URL.";
  if (status === 401 || status === 403) return "It needs a login or turns programs away. Try another source.";
  if (status === 429 || status >= 500) return "Try again later, or try another source.";
  return "Check the URL, or search for the page.";
}
