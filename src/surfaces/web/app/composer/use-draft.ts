// What is typed in one box of this tab. It outlives the page, and comes back with the reason if it cannot be delivered.
import { useEffect, useSyncExternalStore } from "react";
import type { ImageUpload } from "../../../../protocol/index.ts";
import { messageOf } from "../../../../util/index.ts";
import { type Attachments, attachmentsOf, uploadOf } from "../images/attachments.ts";
import { failedWith } from "../net/api.ts";
import { isKnownCommand, mayBeCommand } from "../session/commands.ts";
import { useSession } from "../session/context.ts";
import type { LiveSession } from "../session/live-session.ts";
import { type Signal, signal, useSignal } from "../ui/signal.ts";
import { inheritable } from "../ui/tab-storage.ts";

const CUT_SHORT = "The page was closed before this was confirmed.";

const adviceOn = ({ imageIds }: Attempt): string =>
  `${imageIds?.length ? "Attach its images and send" : "Send"} it again: it will not arrive twice.`;

/** Text that left the box, and is not known to have arrived. */
interface Attempt {
  text: string;
  /** Sending the same text again uses the same key, so the session takes it once. */
  key: string;
  imageIds?: string[];
  problem?: string;
  /** It is a command that was refused, and has not gone back into the box. */
  isRefused?: boolean;
}

export interface Outgoing {
  text: string;
  key: string;
  images?: ImageUpload[];
}

export interface Draft {
  text: string;
  attachments: Attachments;
  isEmpty: boolean;
  problem?: string;
  /** The command that the problem is about. */
  failedCommand?: string;
  /** What has left the box, and is not answered yet. */
  underWay?: string;
  setText(text: string): void;
  /** Does nothing with an empty box, and never rejects. `text` is sent instead of the box's content. */
  send(deliver: (outgoing: Outgoing) => Promise<unknown>, text?: string): Promise<void>;
}

const inFlight = new Set<string>();

export const boxOf = ({ id }: Pick<LiveSession, "id">, name: string): Signal<string> =>
  inheritable(`${id}/draft/${name}`, "");

/** How often the chat's box has been offered a text. It takes the focus each time. */
export const draftOffers: Signal<number> = signal(0);

/** Puts the text into the chat's box, unless something is typed there. */
export function offerDraft(session: LiveSession, text: string): void {
  const box = boxOf(session, "chat");
  if (!box.get().trim()) box.set(text);
  draftOffers.set(draftOffers.get() + 1);
}

export function moveDraft(from: string, to: string): void {
  const box = boxOf({ id: from }, "chat");
  boxOf({ id: to }, "chat").set(box.get());
  box.set("");
}

export function useDraft(name: string): Draft {
  const session = useSession();
  const box = boxOf(session, name);
  const latest = inheritable<Attempt | null>(`${session.id}/sent/${name}`, null);
  const attempt = useSignal(latest);
  const attachments = attachmentsOf(`${session.id}/${name}`);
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
      if (attempt.problem) attachments.remove(attempt.imageIds ?? []);
      latest.set(null);
    } else if (!attempt.problem) giveBack(attempt, `${CUT_SHORT} ${adviceOn(attempt)}`);
  });

  async function send(deliver: Parameters<Draft["send"]>[0], typed?: string): Promise<void> {
    if (attachments.reading) {
      await attachments.reading;
      // The message would go without an image that it may be about.
      if (attachments.problem.get()) return;
    }
    const text = (typed ?? box.get()).trim();
    const images = attachments.list.get();
    if (!text && images.length === 0) return;
    const last = latest.get();
    const key = last?.problem && last.text === text ? last.key : crypto.randomUUID();
    const next = { text, key, imageIds: images.map(({ id }) => id) };
    inFlight.add(next.key);
    latest.set(next);
    box.set("");
    attachments.remove(next.imageIds);
    try {
      await deliver({ text, key, images: images.length > 0 ? images.map(uploadOf) : undefined });
      if (latest.get() === next) latest.set(null);
    } catch (error) {
      attachments.list.set([...images, ...attachments.list.get()]);
      const isRefused = isKnownCommand(session.view, text) && !failedWith(error, "offline");
      if (isRefused) latest.set({ ...next, problem: messageOf(error), isRefused });
      else giveBack(next, messageOf(error));
    } finally {
      inFlight.delete(next.key);
    }
  }

  function setText(text: string): void {
    box.set(text);
    const { problem, isRefused } = latest.get() ?? {};
    if (isRefused || (problem && !text)) latest.set(null);
    if (!text) attachments.problem.set("");
  }

  const underWay = attempt?.problem ? undefined : attempt?.text;
  const failedCommand = attempt?.problem && mayBeCommand(attempt.text) ? attempt.text : undefined;
  const text = useSignal(box);
  const isEmpty = useSignal(attachments.list).length === 0 && !text.trim();
  const problem = useSignal(attachments.problem) || attempt?.problem;
  return { text, attachments, isEmpty, problem, failedCommand, underWay, setText, send };
}
