// The list of sessions. Any process can change it, so it is polled.

import type { SessionListing } from "../../../../protocol/index.ts";
import { oneLine } from "../../../../text/index.ts";
import { messageOf } from "../../../../util/index.ts";
import { api } from "../net/api.ts";
import { type Signal, signal } from "../ui/signal.ts";

const POLL_MS = 2000;

export const sessions: Signal<{ list?: SessionListing[]; problem?: string }> = signal({});

export const titleOf = ({ title }: SessionListing): string => oneLine(title) || "New chat";

let latest = 0;

export async function refreshSessions(): Promise<void> {
  const mine = ++latest;
  const next = await api.get<SessionListing[]>("/sessions").then(
    (list) => ({ list }),
    (error) => ({ ...sessions.get(), problem: messageOf(error) }),
  );
  if (mine === latest && JSON.stringify(next) !== JSON.stringify(sessions.get())) sessions.set(next);
}

/** Returns the function that ends it. */
export function pollSessions(): () => void {
  let isPolling = true;
  async function poll(): Promise<void> {
    if (isPolling) await refreshSessions().then(() => setTimeout(poll, POLL_MS));
  }
  void poll();
  return () => {
    isPolling = false;
  };
}
