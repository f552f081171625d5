import { Ellipsis } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { folderOf, type SessionListing } from "../../../../protocol/index.ts";
import { plainText } from "../../../../text/index.ts";
import { baseName } from "../ui/paths.ts";
import { useSignal } from "../ui/signal.ts";
import { formatAge, useNow } from "../ui/time.ts";
import { Link } from "./router.tsx";
import { SessionDialog } from "./session-dialog.tsx";
import { sessions, titleOf } from "./sessions.ts";
import { useSearch } from "./use-search.ts";

const MAX_SHOWN = 200;
const OUTCOME_SHOWN_MS = 20_000;

/** The button that had the focus has gone with its session. */
const takeFocus = (note: HTMLElement | null): void => {
  if (document.activeElement === document.body) note?.focus();
};

export function SessionList(): ReactNode {
  const { list, problem } = useSignal(sessions);
  const [search, setSearch] = useState("");
  const now = useNow(true, 60_000);
  const { found, isBusy, problem: searchProblem } = useSearch(list ?? [], search);
  const [edited, setEdited] = useState<SessionListing>();
  const [outcome, setOutcome] = useState<string>();

  useEffect(() => {
    const timer = outcome ? setTimeout(setOutcome, OUTCOME_SHOWN_MS, undefined) : undefined;
    return () => clearTimeout(timer);
  }, [outcome]);

  function closeDialog(text?: string): void {
    setEdited(undefined);
    setOutcome(text);
  }

  return (
    <div className="sessions">
      {(search || !!list?.length) && (
        <input
          type="search"
          className="input"
          aria-label="Search sessions"
          placeholder="Search sessions"
          value={search}
          onChange={(event) => setSearch(event.target.value)}
        />
      )}
      {outcome && (
        <p ref={takeFocus} className="sessions-note" role="status" tabIndex={-1}>
          {plainText(outcome)}
        </p>
      )}
      {(problem ?? searchProblem) && <p className="sessions-note">{problem ?? searchProblem}</p>}
      {list && found.length === 0 && (
        <p className="sessions-note">{isBusy ? "Searching…" : search ? "None matches." : "No sessions yet."}</p>
      )}
      <ul aria-label="Sessions">
        {found.slice(0, MAX_SHOWN).map((session) => (
          <SessionRow key={session.id} session={session} now={now} onEdit={() => setEdited(session)} />
        ))}
      </ul>
      {found.length > MAX_SHOWN && <p className="sessions-note">Search to find older ones.</p>}
      {edited && <SessionDialog session={edited} onClose={closeDialog} />}
    </div>
  );
}

function SessionRow({ session, now, onEdit }: { session: SessionListing; now: number; onEdit(): void }): ReactNode {
  const mark = markOf(session);
  const folder = folderOf(session);
  return (
    <li className="session-row">
      <Link to={`/sessions/${session.id}`} className="session" title={session.problem}>
        <span className="session-title clip">{titleOf(session)}</span>
        <span className="session-age">{formatAge(now - session.updatedAt)}</span>
        <span className="session-location clip">{folder === undefined ? "Chat" : baseName(folder)}</span>
        {mark && <span className={`mark ${mark.tone}`}>{mark.text}</span>}
      </Link>
      <button
        type="button"
        className="button quiet icon"
        aria-label={`Rename or delete ${titleOf(session)}`}
        title="Rename or delete"
        onClick={onEdit}
      >
        <Ellipsis />
      </button>
    </li>
  );
}

function markOf({ problem, asking, isLive, isWorking }: SessionListing): { text: string; tone: string } | undefined {
  if (problem) return { text: "Unreadable", tone: "bad" };
  if (asking > 0) return { text: "Needs you", tone: "attention" };
  if (isWorking) return isLive ? { text: "Working", tone: "accent" } : { text: "Unfinished", tone: "plain" };
  return isLive ? { text: "Live", tone: "good" } : undefined;
}
