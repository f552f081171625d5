import { Hand, Pause, Play, RotateCw, Square } from "lucide-react";
import { type ReactNode, useLayoutEffect, useRef } from "react";
import { flushSync } from "react-dom";
import { agentOf, hasEnded, type Question, questionsForUser, runOf } from "../../../../protocol/index.ts";
import { TextBox } from "../composer/text-box.tsx";
import { type Outgoing, useDraft } from "../composer/use-draft.ts";
import { AttachButton, Thumbnails } from "../images/attaching.tsx";
import { useDrop } from "../images/use-drop.ts";
import { mayBeCommand } from "../session/commands.ts";
import { useSession } from "../session/context.ts";
import { panelOf, pickedQuestion } from "../session/overlays.ts";
import { runSlash } from "../session/slash.ts";
import { passingFocusTo } from "../ui/keyboard.ts";
import { Problem } from "../ui/notices.tsx";
import { useAction } from "../ui/use-action.ts";
import { Control } from "./control.tsx";

const passFocus = passingFocusTo((row) => row.querySelector("textarea"));

/** The box that steers a sub-agent, and its controls. */
export function Steering({ agent: id }: { agent: string }): ReactNode {
  const session = useSession(id);
  const agent = agentOf(session.viewOf(id).state, id);
  const { ref, item } = agent;
  const { status, pausing, remote, session: standsIn } = runOf(agent);
  const draft = useDraft(id);
  const action = useAction();
  const frame = useRef<HTMLDivElement>(null);
  const isRestarting = useRef(false);
  const isDropTarget = useDrop(frame, draft.attachments);
  const question = questionsForUser(session.state).find((each) => each.agent === id);
  const isOver = hasEnded(status);
  const isDone = status === "completed";
  // An item that has ended takes no message.
  const isFinal = isOver && item !== undefined;
  const order = (verb: string, message?: Outgoing) =>
    session.send({ type: "input", text: `/agents ${verb} ${ref} ${message?.text ?? ""}`, key: message?.key });

  const sendSteer = (outgoing: Outgoing) => session.send({ type: "steer", agent: id, ...outgoing });

  // The new run has no result yet, so the card shrinks, and may leave the page.
  // biome-ignore lint/correctness/useExhaustiveDependencies: it is for the start of a run
  useLayoutEffect(() => {
    if (isRestarting.current) frame.current?.closest("article, .viewer")?.scrollIntoView({ block: "nearest" });
    isRestarting.current = false;
  }, [agent.runs.length]);

  const submit = () =>
    draft.send((outgoing) => {
      if (mayBeCommand(outgoing.text))
        return runSlash(session, outgoing.text, { key: outgoing.key, images: outgoing.images });
      return isOver ? resumeWith(outgoing) : sendSteer(outgoing);
    });
  const resume = () => (draft.isEmpty ? action.run(() => sendResume()) : draft.send(resumeWith));

  function sendResume(message?: Outgoing): Promise<unknown> {
    isRestarting.current = isOver;
    return order("resume", message);
  }

  /** Only a steer can carry images. */
  async function resumeWith(outgoing: Outgoing): Promise<unknown> {
    if (!outgoing.images) return sendResume(outgoing);
    if (isOver) throw new Error(`${ref} has ended, so it takes no image. Remove the images, and resume it first.`);
    await sendSteer(outgoing);
    return action.run(() => order("resume"));
  }

  function goTo({ id }: Question): void {
    flushSync(() => {
      pickedQuestion.set(id);
      panelOf(session).set(null);
    });
    document.querySelector<HTMLElement>(".question-body")?.focus();
  }

  const control = (label: string, icon: ReactNode, onPress: () => void) => (
    <Control ref={passFocus} onPress={onPress}>
      {icon} {label}
    </Control>
  );

  // What was being typed as it finished stays, to be copied or sent.
  if (isFinal && isDone && draft.isEmpty) return null;
  if (isFinal && draft.isEmpty)
    return (
      <div className="steering">
        <div className="row">{control("Run again", <RotateCw />, () => action.run(() => order("resume")))}</div>
        <Problem text={action.problem} />
      </div>
    );
  return (
    <div ref={frame} className={`steering ${isDropTarget ? "drop-target" : ""}`}>
      {question && (
        <div className="banner attention">
          <span>It waits for your {question.kind === "approval" ? "approval" : "answer"}.</span>
          {control("Show the question", <Hand />, () => goTo(question))}
        </div>
      )}
      <Thumbnails of={draft.attachments} />
      <div className="row">
        <TextBox
          className="input"
          aria-label={`Steer ${ref}`}
          placeholder={isDone ? `Give ${ref} more to do…` : isOver ? "A message to go with Resume" : `Steer ${ref}…`}
          value={draft.text}
          rejected={draft.failedCommand}
          onText={draft.setText}
          onSubmit={submit}
        />
        {!isOver && !remote && <AttachButton to={draft.attachments} />}
        {(!isOver || (isDone && !isFinal)) && (
          <Control ref={passFocus} isPrimary disabled={draft.isEmpty} onPress={submit}>
            {isDone ? "Follow up" : "Steer"}
          </Control>
        )}
        {isOver || status === "paused" || pausing
          ? !isFinal && !isDone && control("Resume", <Play />, resume)
          : !standsIn && control("Pause", <Pause />, () => action.run(() => order("pause")))}
        {!isOver && control("Stop", <Square />, () => action.run(() => order("stop")))}
      </div>
      <Problem text={draft.problem ?? action.problem} />
    </div>
  );
}
