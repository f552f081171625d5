// This tab's answers to questions, kept until it is known whether they counted.
import { useEffect } from "react";
import { answersTo, type FleetState, type Question } from "../../../../protocol/index.ts";
import { oneLine } from "../../../../text/index.ts";
import { messageOf } from "../../../../util/index.ts";
import { failedWith } from "../net/api.ts";
import { useSession } from "../session/context.ts";
import type { LiveSession } from "../session/live-session.ts";
import { type Signal, useSignal } from "../ui/signal.ts";
import { stored } from "../ui/storage.ts";
import { boxOf } from "./use-draft.ts";

interface Answer {
  /** The state forgets a question once it has closed. */
  question: Question;
  /** What is typed in the question's own box. */
  words?: string;
  /** What was last sent, unless the session refused it. */
  sent?: string;
  problem?: string;
}

const inFlight = new Set<string>();

/** By the question's id. */
export const answersOf = ({ id }: LiveSession): Signal<Record<string, Answer>> => stored(`${id}/answers`, {});

/** The question that the text in the message box is meant for. */
export const recipientOf = ({ id }: LiveSession): Signal<Question | null> =>
  stored<Question | null>(`${id}/recipient`, null);

/** Says that a question closed without this tab's answer. */
export const noticeOf = ({ id }: LiveSession): Signal<string> => stored(`${id}/closed-question`, "");

export const askerOf = (state: FleetState, { agent }: Question): string =>
  agent === state.mainId ? "the main agent" : (state.agents[agent]?.ref ?? "an agent");

const joined = (...texts: (string | undefined)[]): string => texts.filter((text) => text?.trim()).join("\n");

export function changeAnswer(session: LiveSession, question: Question, change: Partial<Answer>): void {
  const answers = answersOf(session);
  // A diff can be too large to store at every keystroke.
  const answer = { ...answers.get()[question.id], ...change, question: { ...question, detail: undefined } };
  answers.set({ ...answers.get(), [question.id]: answer });
}

/** Never rejects. */
export async function sendAnswer(session: LiveSession, question: Question, text: string): Promise<void> {
  // The second half of a double click would lose to the first.
  if (inFlight.has(question.id)) return;
  inFlight.add(question.id);
  noticeOf(session).set("");
  changeAnswer(session, question, { sent: text, problem: undefined });
  const outcome = await session.send({ type: "answer", question: question.id, text }).then(
    () => ({}),
    (error) => ({ problem: messageOf(error), sent: failedWith(error, "offline") ? text : undefined }),
  );
  inFlight.delete(question.id);
  changeAnswer(session, question, outcome);
}

/** The text moves to the question's own box, where it stays if it cannot be delivered. */
export function answerFromMessageBox(session: LiveSession, question: Question): void {
  const box = boxOf(session, "chat");
  const text = box.get().trim();
  if (!text || inFlight.has(question.id)) return;
  const { words } = answersOf(session).get()[question.id] ?? {};
  changeAnswer(session, question, { words: words?.trim() === text ? text : joined(words, text) });
  box.set("");
  void sendAnswer(session, question, text);
}

/** When a question that this tab was answering closes otherwise, says so, and saves the words in the message box. */
export function useClosedQuestions(): void {
  const session = useSession("fleet");
  useSignal(answersOf(session));
  useEffect(() => {
    const begun = new Map(Object.values(answersOf(session).get()).map(({ question }) => [question.id, question]));
    const meant = recipientOf(session).get();
    if (meant) begun.set(meant.id, meant);
    for (const [id, question] of begun)
      if (!(id in session.state.questions || inFlight.has(id))) settle(session, question);
  });
}

function settle(session: LiveSession, question: Question): void {
  const { [question.id]: answer, ...others } = answersOf(session).get();
  const box = boxOf(session, "chat");
  const recipient = recipientOf(session);
  const isInBox = recipient.get()?.id === question.id;
  answersOf(session).set(others);
  if (isInBox) recipient.set(null);
  if (answer?.sent !== undefined && answer.sent === session.state.answers[question.id]) return;

  if (answer?.words?.trim()) box.set(joined(box.get(), answer.words));
  const hasWords = answer?.words?.trim() || (isInBox && box.get().trim());
  if (!hasWords && !answer?.sent && !answer?.problem) return;
  const saved = hasWords ? " What you typed is in the message box, and was not sent." : "";
  noticeOf(session).set(describeClosing(session.state, question) + saved);
}

function describeClosing(state: FleetState, question: Question): string {
  const subject = `The ${question.kind === "approval" ? "request" : "question"} from ${askerOf(state, question)}`;
  const winner = state.answers[question.id];
  if (!winner) return `${subject} closed without an answer.`;
  const label = answersTo(question).find(({ value }) => value === winner)?.label ?? winner;
  return `${subject} was answered elsewhere: “${oneLine(label, 200)}”.`;
}
