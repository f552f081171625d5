// What is typed in one box. It survives a reload, and comes back with the reason if it cannot be delivered.
import { useEffect, useSyncExternalStore } from "react";
import { isSlashCommand } from "../../../../protocol/index.ts";
import { messageOf } from "../../../../util/index.ts";
import { useSession } from "../session/context.ts";
import type { LiveSession } from "../session/live-session.ts";
import { type Signal, signal, useSignal } from "../ui/signal.ts";
import { stored } from "../ui/storage.ts";

const CUT_SHORT = "The page was closed before this was confirmed.";

/** A slash command carries no key. */
const adviceOn = (text: string): string =>
  isSlashCommand(text)
    ? "It may have run, so check before you send it again."
    : "Send it again: it will not arrive twice.";

/** Text that left the box, and is not known to have arrived. */
interface Attempt {
  text: string;
  /** Sending the same text again uses the same key, so the session takes it once. */
  key: string;
  problem?: string;
}

export interface Draft {
  text: string;
  problem?: string;
  /** What has left the box, and is not answered yet. */
  underWay?: string;
  setText(text: string): void;
  /** Does nothing with an empty box, and never rejects. `text` is sent instead of the box's content. */
  send(deliver: (text: string, key: string) => Promise<unknown>, text?: string): Promise<void>;
}

const inFlight = new Set<string>();

const boxOf = ({ id }: LiveSession, name: string): Signal<string> => stored(`${id}/draft/${name}`, "", "localStorage");

/** How often the chat's box has been offered a text. It takes the focus each time. */
export const draftOffers: Signal<number> = signal(0);

/** Puts the text into the chat's box, unless something is typed there. */
export function offerDraft(session: LiveSession, text: string): void {
  const box = boxOf(session, "chat");
  if (!box.get().trim()) box.set(text);
  draftOffers.set(draftOffers.get() + 1);
}

export function useDraft(name: string): Draft {
  const session = useSession();
  const box = boxOf(session, name);
  const latest = stored<Attempt | null>(`${session.id}/sent/${name}`, null, "localStorage");
  const attempt = useSignal(latest);
  const hasArrived = useSyncExternalStore(
    session.subscribe,
    () => !!attempt && session.state.received.includes(attempt.key),
  );

  function giveBack(failed: Attempt, problem: string): void {
    box.set([failed.text, box.get()].filter(Boolean).join("\n"));
    latest.set({ ...failed, problem });
  }

  useEffect(() => {
    // Another box for the same draft may have handled it.
    if (!attempt || attempt !== latest.get() || inFlight.has(attempt.key)) return;
    if (hasArrived) {
      if (attempt.problem && box.get().startsWith(attempt.text))
        box.set(box.get().slice(attempt.text.length).trimStart());
      latest.set(null);
    } else if (!attempt.problem) giveBack(attempt, `${CUT_SHORT} ${adviceOn(attempt.text)}`);
  });

  async function send(deliver: Parameters<Draft["send"]>[0], typed = box.get()): Promise<void> {
    const text = typed.trim();
    if (!text) return;
    const last = latest.get();
    const next = { text, key: last?.problem && last.text === text ? last.key : crypto.randomUUID() };
    inFlight.add(next.key);
    latest.set(next);
    box.set("");
    try {
      await deliver(text, next.key);
      if (latest.get() === next) latest.set(null);
    } catch (error) {
      giveBack(next, messageOf(error));
    } finally {
      inFlight.delete(next.key);
    }
  }

  function setText(text: string): void {
    box.set(text);
    if (!text && latest.get()?.problem) latest.set(null);
  }

  const underWay = attempt?.problem ? undefined : attempt?.text;
  return { text: useSignal(box), problem: attempt?.problem, underWay, setText, send };
}
