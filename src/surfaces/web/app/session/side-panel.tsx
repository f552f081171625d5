import { ArrowLeft, X } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import type { DocumentListing } from "../../api.ts";
import { AgentViewer } from "../fleet/agent-viewer.tsx";
import { FleetChart } from "../fleet/fleet-chart.tsx";
import type { Resource } from "../net/use-resource.ts";
import { useSession } from "./context.ts";
import { Documents } from "./documents.tsx";
import { type Panel, panelOf } from "./overlays.ts";

interface SidePanelProps {
  panel: NonNullable<Panel>;
  documents: Resource<DocumentListing[]>;
}

export function SidePanel({ panel, documents }: SidePanelProps): ReactNode {
  const session = useSession();
  const { set: show } = panelOf(session);
  const element = useRef<HTMLElement>(null);
  const agent = typeof panel === "object" ? session.state.agents[panel.agent] : undefined;
  const title = agent ? `Agent ${agent.ref}` : panel === "documents" ? "Documents" : "Fleet";

  useEffect(() => {
    const opener = document.activeElement;
    return () => {
      if (opener instanceof HTMLElement && document.activeElement === document.body) opener.focus();
    };
  }, []);
  // biome-ignore lint/correctness/useExhaustiveDependencies: the focus follows each change of content
  useEffect(() => element.current?.focus(), [title]);

  return (
    <section
      ref={element}
      className="panel"
      aria-label={title}
      tabIndex={-1}
      onKeyDown={(event) => event.key === "Escape" && !document.querySelector("dialog[open]") && show(null)}
    >
      <div className="panel-head">
        {agent && (
          <button
            type="button"
            className="button quiet icon"
            aria-label="Back to the fleet"
            onClick={() => show("fleet")}
          >
            <ArrowLeft />
          </button>
        )}
        <h2>{title}</h2>
        <button type="button" className="button quiet icon" aria-label="Close the panel" onClick={() => show(null)}>
          <X />
        </button>
      </div>
      <div className="panel-body">
        {agent ? (
          <AgentViewer key={agent.id} id={agent.id} />
        ) : panel === "documents" ? (
          <Documents documents={documents} />
        ) : (
          <FleetChart />
        )}
      </div>
    </section>
  );
}
