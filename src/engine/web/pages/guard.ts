// Keeps requests away from private addresses.
import dns from "node:dns";
import { isIP, type LookupFunction } from "node:net";
import { refusal } from "../../../protocol/index.ts";
import { loadAddresses, pinnedTo, proxyFor } from "../../network/index.ts";
import { hostOf } from "../urls.ts";

/** Throws if the URL leads to a private address. Else it returns the lookup that the connection must use, if any. */
export async function checkAddress(url: URL, allowHosts: readonly string[]): Promise<LookupFunction | undefined> {
  const host = hostOf(url);
  const port = url.port || (url.protocol === "https:" ? "443" : "80");
  if (allowHosts.some((entry) => [host, `${host}:${port}`].includes(entry.replace(/\.(?=:\d+$|$)/, ""))))
    return undefined;

  const { isLocalName, isPublicAddress } = await loadAddresses();
  const isPrivate = refusal(
    `${host} is a private or link-local address, or leads to one, and is refused. The user can allow it by adding "${host}:${port}" to fetch.allowHosts in the settings.`,
  );
  const literal = host.replace(/^\[|\]$/g, "");
  if (isIP(literal)) {
    if (!isPublicAddress(literal)) throw isPrivate;
    return undefined;
  }

  const isProxied = proxyFor(url) !== "";
  if (isProxied && isLocalName(host)) throw isPrivate;
  const addresses = await dns.promises.lookup(url.hostname, { all: true }).catch((error) => {
    // Behind a proxy, often only the proxy can resolve public names.
    if (isProxied) return [];
    throw error;
  });
  if (!addresses.every(({ address }) => isPublicAddress(address))) throw isPrivate;
  return isProxied ? undefined : pinnedTo(addresses);
}
