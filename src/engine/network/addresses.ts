// Tells addresses on the public internet from all others.
import ipaddr from "ipaddr.js";

const GLOBAL_IPV6 = ipaddr.parseCIDR("2000::/3");
const LOCAL_NAME = /^[^.]*$|\.(localhost|local|localdomain|internal|intranet|lan|corp|home|home\.arpa)$/;

export function isPublicAddress(text: string): boolean {
  if (!ipaddr.isValid(text)) return false;
  const address = ipaddr.parse(text);
  if (address.kind() === "ipv4") return address.range() === "unicast";
  // On a network with only IPv6, DNS gives every IPv4 site an address in 64:ff9b::/96.
  if (address.match(ipaddr.parseCIDR("64:ff9b::/96")))
    return isPublicAddress(address.toByteArray().slice(12).join("."));
  return address.range() === "unicast" && address.match(GLOBAL_IPV6);
}

/** A name that means something only inside a network. */
export const isLocalName = (host: string): boolean => LOCAL_NAME.test(host);
