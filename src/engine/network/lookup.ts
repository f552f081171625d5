// Where a host's name leads.
import type { LookupAddress } from "node:dns";
import type { LookupFunction } from "node:net";

/** Its library is too large to load at the start. */
export const loadAddresses = (): Promise<typeof import("./addresses.ts")> => import("./addresses.ts");

/** A second lookup could get another answer. */
export const pinnedTo =
  (addresses: LookupAddress[]): LookupFunction =>
  (_host, { all }, answer) =>
    process.nextTick(() => answer(null, all ? addresses : (addresses[0]?.address ?? ""), addresses[0]?.family));
