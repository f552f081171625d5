import "./session.css";
import { ChartGantt, FileText, Trash2, Unplug } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { EVENTS_AT_BIRTH, liveAgents, mainOf } from "../../../../protocol/index.ts";
import { oneLine } from "../../../../text/index.ts";
import type { DocumentListing } from "../../api.ts";
import { Chat } from "../chat/chat.tsx";
import { countedAgents } from "../fleet/counted-agents.ts";
import { ApiFailure, failedWith } from "../net/api.ts";
import { useResource } from "../net/use-resource.ts";
import { Frame, Page } from "../shell/page.tsx";
import { Link } from "../shell/router.tsx";
import { refreshSessions, sessions } from "../shell/sessions.ts";
import { Empty } from "../ui/notices.tsx";
import { useSignal } from "../ui/signal.ts";
import { SessionContext, useSession } from "./context.ts";
import { LiveSession } from "./live-session.ts";
import { MenuDialog } from "./menu-dialog.tsx";
import { unusedChatId } from "./new-chat.ts";
import { noteEvent, noteSnapshot } from "./notes.ts";
import { openMenu, panelOf } from "./overlays.ts";
import { SessionActions } from "./session-actions.tsx";
import { SidePanel } from "./side-panel.tsx";

interface SessionPageProps {
  id: string;
  /**
   * Called once a new chat has changed or is gone. `stays` is false if the page should start another, because this one
   * is gone, or only had its settings changed on an earlier visit.
   */
  onUsed?(stays: boolean): void;
}

export function SessionPage({ id, onUsed }: SessionPageProps): ReactNode {
  const [session] = useState(() => new LiveSession(id));
  useEffect(() => {
    session.onEvent = (event) => noteEvent(session, event);
    session.onSnapshot = () => noteSnapshot(session);
    openMenu.set(undefined);
    return session.connect();
  }, [session]);
  return (
    <SessionContext value={session}>
      <Connected onUsed={onUsed} />
    </SessionContext>
  );
}

function Connected({ onUsed }: Omit<SessionPageProps, "id">): ReactNode {
  const { connection, state, isActive } = useSession("fleet");
  const isGone = connection instanceof ApiFailure;
  const isUsed =
    state.mainId !== "" &&
    (!!state.title || mainOf(state).runs.length > 0 || state.board.length > 0 || state.subagentIds.length > 0);
  const isAtWork = isActive && liveAgents(state).length > 0;
  const isChanged = state.seq > EVENTS_AT_BIRTH;
  useEffect(() => {
    if (isChanged && !isUsed) unusedChatId.set(state.sessionId);
    else if (unusedChatId.get() === state.sessionId) unusedChatId.set("");
  }, [isChanged, isUsed, state.sessionId]);
  const wasSeenNew = useRef(false);
  useEffect(() => {
    if (isGone || isChanged) onUsed?.(!isGone && (isUsed || wasSeenNew.current));
    else wasSeenNew.current ||= state.mainId !== "";
  }, [isGone, isChanged, isUsed, state.mainId, onUsed]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: the list shows these, and need not wait for its next poll
  useEffect(() => void refreshSessions(), [isUsed, isGone, isAtWork, state.title, Object.keys(state.questions).length]);

  if (state.mainId && !isGone) return <Session isUsed={isUsed} />;
  const isDeleted = state.mainId !== "" && failedWith(connection, "not-found");
  if (isDeleted)
    return (
      <Page title="Session">
        <Empty icon={Trash2} title="This session has been deleted">
          <Link to="/">Start a new chat</Link>
        </Empty>
      </Page>
    );
  return (
    <Page title="Session">
      {connection !== "connecting" && (
        <Empty icon={Unplug} title={isGone ? "This session cannot be opened" : "Flotilla does not answer"}>
          <p>{isGone ? connection.message : "Check that flotilla web is still running. This page keeps trying."}</p>
          {isGone && <Link to="/">Start a new chat</Link>}
        </Empty>
      )}
    </Page>
  );
}

function Session({ isUsed }: { isUsed: boolean }): ReactNode {
  const session = useSession("files");
  const { id, state } = session;
  const panel = useSignal(panelOf(session));
  const menu = useSignal(openMenu);
  const listing = useSignal(sessions).list?.find((each) => each.id === state.sessionId);
  const documents = useResource<DocumentListing[]>(
    state.ownFolder && `/sessions/${id}/documents`,
    session.revisionOf("files"),
  );

  const opener = (name: "fleet" | "documents", label: string, icon: ReactNode, count = 0) => (
    <button
      type="button"
      className="button quiet"
      aria-pressed={panel === name}
      onClick={() => panelOf(session).set(panel === name ? null : name)}
    >
      {icon}
      <span className="wide-only">{label}</span>
      {count > 0 && <span className="badge accent">{count}</span>}
    </button>
  );

  return (
    <Frame
      title={oneLine(listing?.title ?? state.title ?? "") || (isUsed ? "Session" : "New chat")}
      actions={
        <>
          {isUsed && <SessionActions />}
          {state.ownFolder && opener("documents", "Documents", <FileText />, documents.data?.length)}
          {opener("fleet", "Fleet", <ChartGantt />, countedAgents(state).length)}
        </>
      }
    >
      <div className="split">
        <Chat />
        {panel && <SidePanel panel={panel} documents={documents} />}
      </div>
      {menu && <MenuDialog key={menu.title} menu={menu} />}
    </Frame>
  );
}
