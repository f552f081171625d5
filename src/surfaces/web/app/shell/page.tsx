import { Menu } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { useSignal } from "../ui/signal.ts";
import { sidebarOpen } from "./router.tsx";
import { sessions } from "./sessions.ts";

interface PageProps {
  title: string;
  /** Controls at the right of the title. */
  actions?: ReactNode;
  children: ReactNode;
}

/** A title bar over content that lays itself out. */
export function Frame({ title, actions, children }: PageProps): ReactNode {
  const asking = useSignal(sessions).list?.reduce((sum, session) => sum + session.asking, 0) ?? 0;
  useEffect(() => {
    document.title = `${asking > 0 ? `(${asking}) ` : ""}${title} · Flotilla`;
  }, [title, asking]);
  return (
    <main id="page" className="frame">
      <header className="bar">
        <button
          type="button"
          className={`button quiet icon sidebar-opener ${asking > 0 ? "flagged" : ""}`}
          aria-label="Show sessions"
          onClick={() => sidebarOpen.set(true)}
        >
          <Menu />
        </button>
        <h1 className="clip">{title}</h1>
        {actions}
      </header>
      {children}
    </main>
  );
}

/** A title bar over one scrolling column. */
export function Page({ children, ...bar }: PageProps): ReactNode {
  return (
    <Frame {...bar}>
      <div className="page">
        <div className="column stack">{children}</div>
      </div>
    </Frame>
  );
}
