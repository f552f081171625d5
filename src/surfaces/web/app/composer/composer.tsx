import "./composer.css";
import { ArrowUp, Square } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useId, useRef, useState } from "react";
import type { Completion } from "../../../../display/index.ts";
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
import { Pickers } from "./pickers.tsx";
import { StatusLine } from "./status-line.tsx";
import { TextBox } from "./text-box.tsx";
import { useCompletions } from "./use-completions.ts";
import { type Draft, draftOffers, useDraft } from "./use-draft.ts";

const reveal = (option: HTMLElement | null): void => void option?.scrollIntoView({ block: "nearest" });

export function Composer({ onSend }: { onSend(): void }): ReactNode {
  const session = useSession("fleet");
  const draft = useDraft("chat");
  const action = useAction();
  const listId = useId();
  /** Null while the suggestions are dismissed. */
  const [selected, setSelected] = useState<number | null>(null);
  const found = useCompletions(draft.text);
  const suggestions = selected === null ? [] : found;
  const current = suggestions[selected ?? 0];
  const isAtWork = isLive(mainOf(session.state));
  const interrupt = () => action.run(() => session.send({ type: "interrupt" }));
  const frame = useRef<HTMLDivElement>(null);
  const isDropTarget = useDrop(frame, draft.attachments, true);
  const offers = useSignal(draftOffers);
  const [earlierOffers] = useState(offers);
  useEffect(() => {
    if (offers > earlierOffers) frame.current?.querySelector("textarea")?.focus();
  }, [offers, earlierOffers]);

  function submit(typed?: string): void {
    setSelected(null);
    onSend();
    void draft.send(
      ({ text, key, images }) =>
        mayBeCommand(text) ? runSlash(session, text, { images }) : session.send({ type: "message", text, key, images }),
      typed,
    );
  }

  function type(text: string): void {
    draft.setText(text);
    setSelected(0);
  }

  const accept = ({ value }: Completion) => (value.endsWith(" ") ? type(value) : submit(value));

  function press(event: KeyboardEvent): void {
    const step = stepOf(event.key);
    if (event.key === "Escape" && current) setSelected(null);
    else if (event.key === "Escape" && isAtWork) void interrupt();
    else if (event.key === "ArrowUp" && !draft.text) draft.setText(draft.failedCommand ?? lastMessageOf(session.view));
    else if (!current || event.shiftKey) return;
    else if (step) setSelected(((selected ?? 0) + step + suggestions.length) % suggestions.length);
    else if (event.key === "Tab" && current.value !== draft.text) type(current.value);
    else if (event.key === "Enter" && current.value !== draft.text) accept(current);
    else return;
    event.preventDefault();
  }

  return (
    <>
      <Problem text={draft.problem ?? action.problem} />
      <div ref={frame} className={`composer ${isDropTarget ? "drop-target" : ""}`}>
        {current && (
          <div id={listId} className="suggestions card" role="listbox" aria-label="Suggestions" tabIndex={0}>
            {suggestions.map((item, index) => (
              <button
                key={item.label}
                id={`${listId}-${index}`}
                ref={item === current ? reveal : undefined}
                type="button"
                role="option"
                tabIndex={-1}
                aria-selected={item === current}
                onMouseDown={(event) => event.preventDefault()}
                onClick={() => accept(item)}
              >
                <code>{item.label}</code>
                <span className="muted clip">{item.description}</span>
              </button>
            ))}
          </div>
        )}
        <Thumbnails of={draft.attachments} />
        <TextBox
          aria-label="Message"
          aria-autocomplete="list"
          aria-controls={current && listId}
          aria-activedescendant={current && `${listId}-${selected}`}
          autoFocus={matchMedia("(pointer: fine)").matches}
          placeholder={placeholderOf(draft, isAtWork)}
          value={draft.text}
          rejected={draft.failedCommand}
          onText={type}
          onSubmit={submit}
          onKeyDown={press}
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
