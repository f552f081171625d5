import { ArrowLeft, X } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { type Agent, agentOf, type FleetState, mapIdOf } from "../../../../protocol/index.ts";
import type { DocumentListing } from "../../api.ts";
import { AgentViewer } from "../fleet/agent-viewer.tsx";
import { FleetChart } from "../fleet/fleet-chart.tsx";
import { fleetFilterOf } from "../fleet/fleet-filter.ts";
import { ItemViewer } from "../map/item-viewer.tsx";
import { MapViewer } from "../map/map-card.tsx";
import type { Resource } from "../net/use-resource.ts";
import { useSession } from "./context.ts";
import { Documents } from "./documents.tsx";
import { type Panel, panelOf } from "./overlays.ts";

interface SidePanelProps {
  panel: NonNullable<Panel>;
  documents: Resource<DocumentListing[]>;
}

/** A finished item is not in the state, but its map is. */
const findShown = (state: FleetState, id: string): Agent | undefined =>
  state.agents[id] || state.agents[mapIdOf(id)]?.map ? agentOf(state, id) : undefined;

export function SidePanel({ panel, documents }: SidePanelProps): ReactNode {
  const session = useSession();
  const { set: show } = panelOf(session);
  const element = useRef<HTMLElement>(null);
  const agent = typeof panel === "object" ? findShown(session.state, panel.agent) : undefined;
  const [noun, Viewer] = agent?.map ? ["Map", MapViewer] : agent?.item ? ["Item", ItemViewer] : ["Agent", AgentViewer];
  const title = agent ? `${noun} ${agent.ref}` : panel === "documents" ? "Documents" : "Fleet";

  useEffect(() => {
    const opener = document.activeElement;
    return () => {
      if (opener instanceof HTMLElement && document.activeElement === document.body) opener.focus();
    };
  }, []);
  // A filter that was left on would hide agents from whoever opens the fleet next.
  useEffect(() => () => fleetFilterOf(session).set("all"), [session]);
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
            aria-label={agent.item ? "Back to the map" : "Back to the fleet"}
            onClick={() => show(agent.item ? { agent: agent.item.map } : "fleet")}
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
          <Viewer key={agent.id} id={agent.id} />
        ) : panel === "documents" ? (
          <Documents documents={documents} />
        ) : (
          <FleetChart />
        )}
      </div>
    </section>
  );
}
