import { type ReactNode, useState } from "react";
import type { SessionListing } from "../../../../protocol/index.ts";
import { oneLine } from "../../../../text/index.ts";
import { baseName } from "../ui/paths.ts";
import { useSignal } from "../ui/signal.ts";
import { formatAge, useNow } from "../ui/time.ts";
import { Link } from "./router.tsx";
import { sessions } from "./sessions.ts";

const SEARCH_FROM = 8;
const MAX_SHOWN = 200;

export function SessionList(): ReactNode {
  const { list, problem } = useSignal(sessions);
  const [search, setSearch] = useState("");
  const now = useNow(true, 60_000);
  const found = (list ?? []).filter(({ title, cwd }) => `${title} ${cwd}`.toLowerCase().includes(search.toLowerCase()));
  return (
    <div className="sessions">
      {list && list.length >= SEARCH_FROM && (
        <input
          type="search"
          className="input"
          aria-label="Search sessions"
          placeholder="Search sessions"
          value={search}
          onChange={(event) => setSearch(event.target.value)}
        />
      )}
      {problem && <p className="sessions-note">{problem}</p>}
      {list && found.length === 0 && <p className="sessions-note">{search ? "None matches." : "No sessions yet."}</p>}
      <ul aria-label="Sessions">
        {found.slice(0, MAX_SHOWN).map((session) => (
          <SessionRow key={session.id} session={session} now={now} />
        ))}
      </ul>
      {found.length > MAX_SHOWN && <p className="sessions-note">Search to find older ones.</p>}
    </div>
  );
}

function SessionRow({ session, now }: { session: SessionListing; now: number }): ReactNode {
  const mark = markOf(session);
  return (
    <li>
      <Link to={`/sessions/${session.id}`} className="session" title={session.problem}>
        <span className="session-title clip">{oneLine(session.title) || "New chat"}</span>
        <span className="session-age">{formatAge(now - session.updatedAt)}</span>
        <span className="session-location clip">{session.isPrivate ? "Chat" : baseName(session.cwd)}</span>
        {mark && <span className={`mark ${mark.tone}`}>{mark.text}</span>}
      </Link>
    </li>
  );
}

function markOf({ problem, asking, isLive, isWorking }: SessionListing): { text: string; tone: string } | undefined {
  if (problem) return { text: "Unreadable", tone: "bad" };
  if (asking > 0) return { text: "Needs you", tone: "attention" };
  if (isWorking) return isLive ? { text: "Working", tone: "accent" } : { text: "Unfinished", tone: "plain" };
  return isLive ? { text: "Live", tone: "good" } : undefined;
}
