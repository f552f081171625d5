// Whether the message box sends a message or answers a question. A text keeps the purpose that it was begun with.
import { useState } from "react";
import type { Question } from "../../../../protocol/index.ts";
import { mayBeCommand } from "../session/commands.ts";
import { useSession } from "../session/context.ts";
import { useSignal } from "../ui/signal.ts";
import { askerOf, recipientOf } from "./answers.ts";
import type { Draft } from "./use-draft.ts";
import { useShownQuestion } from "./use-shown-question.ts";

export interface Recipient {
  /** What Enter answers. It is never an approval. */
  question?: Question;
  /** What Enter does, while a question or an approval is open. */
  hint?: string;
  /** Switches between a message and an answer. */
  alternative?: { label: string; choose(): void };
  /** To be called before the user's typing changes the draft to `text`. */
  onTyping(text: string): void;
}

export function useRecipient(draft: Draft): Recipient {
  const session = useSession("fleet");
  const { state } = session;
  const { question: shown, isArmed } = useShownQuestion();
  const recipient = recipientOf(session);
  const meant = useSignal(recipient);
  const hasImages = useSignal(draft.attachments.list).length > 0;
  /** The user has chosen to write a message while this question is open. */
  const [passedOver, setPassedOver] = useState<string>();

  // The main agent reads no message while it waits, so what is typed for it is an answer at once.
  const takesAnswer =
    shown?.kind === "question" && shown.id !== passedOver && (isArmed || shown.agent === state.mainId);
  const question = draft.text ? state.questions[meant?.id ?? ""] : takesAnswer ? shown : undefined;
  const onTyping = (text: string) => recipient.set((text && question) || null);
  const switchTo = (next: Question | null) => () => {
    setPassedOver(next ? undefined : shown?.id);
    recipient.set(draft.text ? next : null);
  };

  if (!shown) return { onTyping };
  if (mayBeCommand(draft.text)) return { onTyping, hint: "Enter runs the command." };
  if (question && !hasImages)
    return {
      onTyping,
      question,
      hint: `Enter answers ${askerOf(state, question)}.`,
      alternative: { label: "Message instead", choose: switchTo(null) },
    };
  if (shown.kind === "approval") return { onTyping, hint: "Enter sends a message. Approve or refuse above." };
  if (hasImages) return { onTyping, hint: "Enter sends a message, since an answer cannot have images." };
  return {
    onTyping,
    hint: "Enter sends a message.",
    alternative: { label: "Answer instead", choose: switchTo(shown) },
  };
}
