import "./shell.css";
import { Compass, KeyRound } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { AgentsPage } from "../agents/agents-page.tsx";
import { lockedOut } from "../net/token.ts";
import { SessionRoute } from "../session/session-route.tsx";
import { SetupPage } from "../setup/setup-page.tsx";
import { Empty } from "../ui/notices.tsx";
import { useSignal } from "../ui/signal.ts";
import { ErrorBoundary } from "./error-boundary.tsx";
import { Page } from "./page.tsx";
import { Link, navigate, sidebarOpen, usePath } from "./router.tsx";
import { pollSessions } from "./sessions.ts";
import { Sidebar } from "./sidebar.tsx";

export function App(): ReactNode {
  return useSignal(lockedOut) ? <Locked /> : <Shell />;
}

function Shell(): ReactNode {
  const path = usePath();
  const isOpen = useSignal(sidebarOpen);
  useEffect(pollSessions, []);
  return (
    <div className={`shell ${isOpen ? "sidebar-open" : ""}`}>
      <Sidebar />
      {isOpen && (
        <button type="button" className="scrim" aria-label="Hide sessions" onClick={() => sidebarOpen.set(false)} />
      )}
      <ErrorBoundary path={path}>{pageAt(path)}</ErrorBoundary>
    </div>
  );
}

function pageAt(path: string): ReactNode {
  const [, first, id] = path.split("/");
  if (!first || (first === "sessions" && id)) return <SessionRoute id={id} />;
  if (first === "agents") return <AgentsPage />;
  if (first === "setup") return <SetupPage onDone={() => navigate("/")} />;
  return (
    <Page title="Not found">
      <Empty icon={Compass} title="There is no page at this address">
        <Link to="/">Start a new chat</Link>
      </Empty>
    </Page>
  );
}

function Locked(): ReactNode {
  return (
    <main className="locked">
      <h1 className="visually-hidden">Flotilla</h1>
      <Empty icon={KeyRound} title="Open Flotilla from its link">
        <p>
          This browser has no token, or a wrong one. Run <code>flotilla web</code> and open the link that it prints.
        </p>
      </Empty>
    </main>
  );
}
