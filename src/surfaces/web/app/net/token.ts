import { type Signal, signal } from "../ui/signal.ts";
import { readStored, writeStored } from "../ui/storage.ts";

const KEY = "token";

/** The server has refused the token, or there is none. */
export const lockedOut: Signal<boolean> = signal(false);

export const token = (): string => readStored(KEY);

/** Keeps the token out of the history, bookmarks and screenshots. */
export function takeTokenFromAddress(): void {
  const address = new URL(location.href);
  const given = address.searchParams.get(KEY);
  // Anything else is no token, and may not be valid in a header.
  if (given !== null) writeStored(KEY, /^[\w-]+$/.test(given) ? given : "");
  address.searchParams.delete(KEY);
  history.replaceState(null, "", address);
  lockedOut.set(!token());
}
