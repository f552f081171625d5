// Which URLs may be fetched at all, and the one spelling that rules and the cache know them by.

import { refusal } from "../../protocol/index.ts";
import { formatCount } from "../../text/index.ts";

const MAX_CHARACTERS = 4000;

export const isWebUrl = (text: string): boolean => URL.canParse(text) && /^https?:$/.test(new URL(text).protocol);

export const hostOf = (url: URL): string => url.hostname.replace(/\.+$/, "");

/** Without its fragment, which no server sees. */
export function pageUrl(text: string): URL {
  if (!isWebUrl(text)) throw refusal("Only a whole URL that starts with http:// or https:// can be fetched.");
  const url = new URL(text);
  url.hash = "";
  if (url.username || url.password) throw refusal("A URL with a user name or password is not fetched. Leave them out.");
  if (url.href.length > MAX_CHARACTERS)
    throw refusal(`A URL may have at most ${formatCount(MAX_CHARACTERS)} characters.`);
  return url;
}
