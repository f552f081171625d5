import { useEffect, useState } from "react";
import { type Question, questionsForUser } from "../../../../protocol/index.ts";
import { useSession } from "../session/context.ts";
import { pickedQuestion } from "../session/overlays.ts";
import { useSignal } from "../ui/signal.ts";

/** A click or a key that was meant for something else must not land on a question that has just appeared. */
const INPUT_DELAY_MS = 400;

/** The one that the user picked, or else the oldest. It is armed once there has been time to see it. */
export function useShownQuestion(): { question?: Question; isArmed: boolean } {
  const questions = questionsForUser(useSession("fleet").state);
  const picked = useSignal(pickedQuestion);
  const question = questions.find(({ id }) => id === picked) ?? questions[0];
  const id = question?.id;
  const [armed, setArmed] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(setArmed, INPUT_DELAY_MS, id);
    return () => clearTimeout(timer);
  }, [id]);
  return { question, isArmed: id !== undefined && armed === id };
}
