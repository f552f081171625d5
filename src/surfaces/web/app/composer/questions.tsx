import {
  agentOf,
  answersTo,
  labelOf,
  type Question,
  questionsForUser,
  refusalWith,
} from "../../../../protocol/index.ts";
import "./questions.css";
import { Hand, X } from "lucide-react";
import { type ReactNode, useLayoutEffect, useRef } from "react";
import { isDiff, spelledOut } from "../../../../text/index.ts";
import { useSession } from "../session/context.ts";
import { pickedQuestion } from "../session/overlays.ts";
import { Diff } from "../text/diff.tsx";
import { Markdown } from "../text/markdown.tsx";
import { passingFocusTo } from "../ui/keyboard.ts";
import { Problem } from "../ui/notices.tsx";
import { useSignal } from "../ui/signal.ts";
import { answersOf, changeAnswer, noticeOf, sendAnswer, useClosedQuestions } from "./answers.ts";
import { TextBox } from "./text-box.tsx";
import { useShownQuestion } from "./use-shown-question.ts";

/** To the next question's text, where a second Enter answers nothing, or else to the message box. */
const passFocus = passingFocusTo(() => document.querySelector(".question-body, .composer textarea"));

/** What waits for the user, one at a time and oldest first. Each closes when any surface answers it. */
export function Questions(): ReactNode {
  useClosedQuestions();
  return (
    <>
      <ClosedQuestion />
      <OpenQuestion />
    </>
  );
}

function ClosedQuestion(): ReactNode {
  const notice = noticeOf(useSession());
  const text = useSignal(notice);
  if (!text) return null;
  return (
    <div ref={passFocus} className="banner attention closed-question">
      <span role="alert">{text}</span>
      <button type="button" className="button quiet icon" aria-label="Dismiss" onClick={() => notice.set("")}>
        <X />
      </button>
    </div>
  );
}

function OpenQuestion(): ReactNode {
  const { state } = useSession("fleet");
  const { question, isArmed } = useShownQuestion();
  const questions = questionsForUser(state);
  const card = useRef<HTMLElement>(null);
  // biome-ignore lint/correctness/useExhaustiveDependencies: each question is read from its start
  useLayoutEffect(() => void card.current?.scrollTo(0, 0), [question?.id]);
  if (!question) return null;
  const asker = question.agent === state.mainId ? "The main agent" : labelOf(agentOf(state, question.agent));
  return (
    <section ref={card} className="question" aria-label="Question">
      <div className="question-head">
        <Hand />
        <h2 aria-live="polite">
          {asker} {question.kind === "approval" ? "needs your approval" : "asks"}
        </h2>
        {questions.length > 1 && (
          <select
            className="input"
            aria-label="Open questions"
            value={question.id}
            onChange={(event) => pickedQuestion.set(event.target.value)}
          >
            {questions.map(({ id, agent }, index) => (
              <option key={id} value={id}>
                {index + 1} of {questions.length}: {agentOf(state, agent).ref}
              </option>
            ))}
          </select>
        )}
      </div>
      <Answering key={question.id} question={question} isArmed={isArmed} />
    </section>
  );
}

function Answering({ question, isArmed }: { question: Question; isArmed: boolean }): ReactNode {
  const session = useSession();
  const { id, kind, text, detail, rules = [] } = question;
  const { words = "", problem } = useSignal(answersOf(session))[id] ?? {};
  const isApproval = kind === "approval";
  const answer = (text: string) => sendAnswer(session, question, text);
  const answerInWords = () => words.trim() && answer(isApproval ? refusalWith(words.trim()) : words.trim());
  return (
    <>
      <Problem text={problem} />
      <div ref={passFocus} className="question-body" tabIndex={0}>
        {isApproval ? <p className="as-written">{spelledOut(text)}</p> : <Markdown text={text} />}
        {detail && (isDiff(detail) ? <Diff diff={detail} /> : <pre>{spelledOut(detail)}</pre>)}
        {rules.length > 0 && (
          <p className="muted small as-written">
            A lasting yes allows <code>{spelledOut(rules.join(", "))}</code>
          </p>
        )}
      </div>
      <div ref={passFocus} className="row question-options">
        {answersTo(question).map(({ value, label }, index) => (
          <button
            key={index}
            type="button"
            className={`button ${isApproval && index === 0 ? "primary" : ""}`}
            disabled={!isArmed}
            onClick={() => answer(value)}
          >
            {spelledOut(label)}
          </button>
        ))}
      </div>
      <div ref={passFocus} className="question-words">
        <TextBox
          className="input"
          aria-label={isApproval ? "No, and say why" : "Answer in your own words"}
          placeholder={isApproval ? "No, and say why…" : "Answer in your own words…"}
          value={words}
          onText={(words) => changeAnswer(session, question, { words })}
          onSubmit={answerInWords}
        />
        <button type="button" className="button" disabled={!words.trim()} onClick={answerInWords}>
          {isApproval ? "Refuse" : "Answer"}
        </button>
      </div>
    </>
  );
}
