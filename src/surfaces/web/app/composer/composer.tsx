import "./composer.css";
import { ArrowUp, Square } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useId, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { isLive, isSlashCommand, mainOf, transcriptOf, type View } from "../../../../protocol/index.ts";
import { oneLine } from "../../../../text/index.ts";
import { AttachButton, Thumbnails } from "../images/attaching.tsx";
import { useDrop } from "../images/use-drop.ts";
import { mayBeCommand } from "../session/commands.ts";
import { useSession } from "../session/context.ts";
import { runSlash } from "../session/slash.ts";
import { stepOf } from "../ui/keyboard.ts";
import { Problem } from "../ui/notices.tsx";
import { useSignal } from "../ui/signal.ts";
import { useAction } from "../ui/use-action.ts";
import { answerFromMessageBox, noticeOf, recipientOf } from "./answers.ts";
import { Pickers } from "./pickers.tsx";
import { StatusLine } from "./status-line.tsx";
import { Suggestions } from "./suggestions.tsx";
import { TextBox } from "./text-box.tsx";
import { type Suggestion, useCompletions } from "./use-completions.ts";
import { type Draft, draftOffers, type Outgoing, useDraft } from "./use-draft.ts";
import { useRecipient } from "./use-recipient.ts";

export function Composer({ onSend }: { onSend(): void }): ReactNode {
  const session = useSession("fleet");
  const draft = useDraft("chat");
  const action = useAction();
  const listId = useId();
  const hintId = useId();
  const recipient = useRecipient(draft);
  /** Typing opens the suggestions. Only the arrow keys choose one, so Enter takes none unasked. */
  const [menu, setMenu] = useState<{ caret: number; index?: number }>();
  const suggestions = useCompletions(menu ? draft.text : "", menu?.caret ?? 0);
  const chosen = suggestions[menu?.index ?? -1];
  const isSuggesting = suggestions.length > 0;
  const isAtWork = isLive(mainOf(session.state));
  const interrupt = () => action.run(() => session.send({ type: "interrupt" }));
  const frame = useRef<HTMLDivElement>(null);
  const box = () => frame.current?.querySelector("textarea");
  const isDropTarget = useDrop(frame, draft.attachments, true);
  const offers = useSignal(draftOffers);
  const [earlierOffers] = useState(offers);
  useEffect(() => {
    if (offers > earlierOffers) frame.current?.querySelector("textarea")?.focus();
  }, [offers, earlierOffers]);

  /** `command` is run in place of the box's text. */
  function submit(command?: string): void {
    setMenu(undefined);
    onSend();
    noticeOf(session).set("");
    if (recipient.question && !command) answerFromMessageBox(session, recipient.question);
    else void draft.send(deliver, command);
    recipientOf(session).set(null);
  }

  const deliver = ({ text, key, images }: Outgoing) =>
    mayBeCommand(text)
      ? runSlash(session, text, { key, images })
      : session.send({ type: "message", text, key, images });

  function type(text: string, caret = box()?.selectionEnd ?? text.length): void {
    recipient.onTyping(text);
    draft.setText(text);
    setMenu({ caret });
  }

  function complete({ value, caret }: Suggestion): void {
    flushSync(() => type(value, caret));
    box()?.setSelectionRange(caret, caret);
  }

  const accept = (item: Suggestion) =>
    item.isCommand && !item.value.endsWith(" ") ? submit(item.value) : complete(item);

  function recall(): void {
    recipientOf(session).set(null);
    draft.setText(draft.failedCommand ?? lastMessageOf(session.view));
  }

  function chooseAlternative(): void {
    recipient.alternative?.choose();
    box()?.focus();
  }

  function press(event: KeyboardEvent): void {
    const step = stepOf(event.key);
    const next = chosen ?? suggestions[0];
    if (event.key === "Escape" && next) setMenu(undefined);
    else if (event.key === "Escape" && isAtWork) void interrupt();
    else if (event.key === "ArrowUp" && !draft.text) recall();
    else if (!menu || !next || event.shiftKey) return;
    else if (step) setMenu({ ...menu, index: stepped(menu.index, step, suggestions.length) });
    else if (event.key === "Tab" && next.value !== draft.text) complete(next);
    else if (event.key === "Enter" && chosen) accept(chosen);
    else if (event.key === "Enter" && suggestions.length === 1 && isPartOf(draft.text, next)) complete(next);
    else return;
    event.preventDefault();
  }

  return (
    <>
      <Problem text={draft.problem ?? action.problem} />
      <div ref={frame} className={`composer ${isDropTarget ? "drop-target" : ""}`}>
        {isSuggesting && <Suggestions id={listId} items={suggestions} chosen={chosen} onPick={accept} />}
        {recipient.hint && (
          <div className={`composer-hint ${recipient.question ? "answering" : ""}`}>
            <span id={hintId}>{recipient.hint}</span>
            {recipient.alternative && (
              <button type="button" onClick={chooseAlternative}>
                {recipient.alternative.label}
              </button>
            )}
          </div>
        )}
        <Thumbnails of={draft.attachments} />
        <TextBox
          aria-label="Message"
          aria-autocomplete="list"
          aria-controls={isSuggesting ? listId : undefined}
          aria-activedescendant={chosen && `${listId}-${menu?.index}`}
          aria-describedby={recipient.hint && hintId}
          autoFocus={matchMedia("(pointer: fine)").matches}
          placeholder={recipient.question ? "Your answer, or / for commands" : placeholderOf(draft, isAtWork)}
          value={draft.text}
          rejected={draft.failedCommand}
          onText={type}
          onSubmit={submit}
          onKeyDown={press}
          onSelect={({ currentTarget }) => {
            const caret = currentTarget.selectionEnd;
            setMenu((open) => (open?.caret === caret ? open : undefined));
          }}
        />
        <div className="composer-foot">
          <AttachButton to={draft.attachments} />
          <Pickers action={action} />
          {isAtWork && (
            <button
              type="button"
              className="button icon"
              aria-label="Interrupt"
              title="Interrupt the main agent (Esc)"
              onClick={interrupt}
            >
              <Square fill="currentColor" className="stop" />
            </button>
          )}
          <button
            type="button"
            className="button primary icon"
            aria-label="Send"
            disabled={draft.isEmpty}
            onClick={() => submit()}
          >
            <ArrowUp />
          </button>
        </div>
      </div>
      <StatusLine action={action} />
    </>
  );
}

const stepped = (index: number | undefined, step: number, count: number): number =>
  ((index ?? (step > 0 ? -1 : 0)) + step + count) % count;

/** Whether the text is an unfinished form of the suggested command. */
const isPartOf = (text: string, { value, isCommand }: Suggestion): boolean => isCommand && value.length > text.length;

function placeholderOf({ underWay }: Draft, isAtWork: boolean): string {
  // A command such as /compact can take a minute to reply.
  if (underWay && isSlashCommand(underWay)) return `Running ${oneLine(underWay, 30)}…`;
  return `${isAtWork ? "Add to the work" : "Message Flotilla"}, or / for commands`;
}

function lastMessageOf({ state, transcripts }: View): string {
  const { entries, exchanges } = transcriptOf(transcripts, state.mainId);
  const entry = entries[exchanges.at(-1)?.start ?? -1];
  return entry?.type === "heard" ? entry.text : "";
}
