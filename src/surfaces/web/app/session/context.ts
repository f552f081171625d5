import { type Context, createContext, use, useSyncExternalStore } from "react";
import { useSignal } from "../ui/signal.ts";
import { stored } from "../ui/storage.ts";
import type { LiveSession, Topic } from "./live-session.ts";

export const SessionContext: Context<LiveSession | undefined> = createContext<LiveSession | undefined>(undefined);

/** The component renders again when the topic changes. With none, it only acts on the session. */
export function useSession(topic?: Topic): LiveSession {
  const session = use(SessionContext);
  if (!session) throw new Error("useSession needs a SessionContext");
  useSyncExternalStore(session.subscribe, () => (topic ? session.revisionOf(topic) : 0));
  return session;
}

/** Whether something is unfolded, which a reload keeps. */
export function useUnfolded(name: string): [isOpen: boolean, toggle: () => void] {
  const isOpen = stored(`${useSession().id}/open/${name}`, false);
  return [useSignal(isOpen), () => isOpen.set(!isOpen.get())];
}
