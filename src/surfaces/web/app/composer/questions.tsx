import {
  agentOf,
  answersTo,
  labelOf,
  type Question,
  questionsForUser,
  refusalWith,
} from "../../../../protocol/index.ts";
import "./questions.css";
import { Hand } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { isDiff, spelledOut } from "../../../../text/index.ts";
import { useSession } from "../session/context.ts";
import { pickedQuestion } from "../session/overlays.ts";
import { Diff } from "../text/diff.tsx";
import { passingFocusTo } from "../ui/keyboard.ts";
import { Problem } from "../ui/notices.tsx";
import { useSignal } from "../ui/signal.ts";
import { stored } from "../ui/storage.ts";
import { useAction } from "../ui/use-action.ts";
import { TextBox } from "./text-box.tsx";

/** A click that was meant for the question before must not land on this one. */
const INPUT_DELAY_MS = 400;

/** To the next question's text, where a second Enter answers nothing, or else to the message box. */
const passFocus = passingFocusTo(() => document.querySelector(".question-body, .composer textarea"));

/** What waits for the user, one at a time and oldest first. Each closes when any surface answers it. */
export function Questions(): ReactNode {
  const { state } = useSession("fleet");
  const picked = useSignal(pickedQuestion);
  const questions = questionsForUser(state);
  const question = questions.find(({ id }) => id === picked) ?? questions[0];
  if (!question) return null;
  const asker = question.agent === state.mainId ? "The main agent" : labelOf(agentOf(state, question.agent));
  return (
    <section className="question" aria-label="Question">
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
      <Answering key={question.id} question={question} />
    </section>
  );
}

function Answering({ question }: { question: Question }): ReactNode {
  const session = useSession();
  const action = useAction();
  const { id, kind, text, detail, rules = [] } = question;
  const draft = stored(`${session.id}/answer/${id}`, "");
  const words = useSignal(draft);
  const isApproval = kind === "approval";
  const answer = (text: string) => action.run(() => session.send({ type: "answer", question: id, text }));
  const answerInWords = () => words.trim() && answer(isApproval ? refusalWith(words.trim()) : words.trim());
  const [isArmed, setArmed] = useState(false);
  useEffect(() => void setTimeout(setArmed, INPUT_DELAY_MS, true), []);
  return (
    <>
      <div ref={passFocus} className="question-body" tabIndex={0}>
        <p className="as-written">{spelledOut(text)}</p>
        {detail && (isDiff(detail) ? <Diff diff={detail} /> : <pre>{spelledOut(detail)}</pre>)}
        {rules.length > 0 && (
          <p className="muted small as-written">
            A lasting yes allows <code>{spelledOut(rules.join(", "))}</code>
          </p>
        )}
      </div>
      <div ref={passFocus} className="row">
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
          onText={draft.set}
          onSubmit={answerInWords}
        />
        <button type="button" className="button" disabled={!words.trim()} onClick={answerInWords}>
          {isApproval ? "Refuse" : "Answer"}
        </button>
      </div>
      <Problem text={action.problem} />
    </>
  );
}
