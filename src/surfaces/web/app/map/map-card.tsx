import "./map.css";
import { ChevronRight } from "lucide-react";
import { memo, type NamedExoticComponent, type ReactNode } from "react";
import { agentOf, type ItemFilter } from "../../../../protocol/index.ts";
import { displayStatusOf } from "../fleet/display-status.ts";
import { useSession, useUnfolded } from "../session/context.ts";
import { useSignal } from "../ui/signal.ts";
import { ItemFilters } from "./item-filters.tsx";
import { filterItems, queryOf } from "./item-query.ts";
import { MapControls } from "./map-controls.tsx";
import { MapDetail } from "./map-detail.tsx";
import { MapReason, MapSummary } from "./map-summary.tsx";
import { ProgressBar } from "./progress-bar.tsx";

/** A map in the conversation, over all of its runs. Its items are read only while it is open. */
export const MapCard: NamedExoticComponent<{ id: string }> = memo(({ id }) => {
  const session = useSession(id);
  const agent = agentOf(session.state, id);
  const [isOpen, toggle] = useUnfolded(id);
  return (
    <div className="agent">
      <article aria-label={`Map ${agent.ref}`} data-status={displayStatusOf(session, agent)}>
        <button type="button" className="agent-head" aria-expanded={isOpen} onClick={toggle}>
          <MapSummary agent={agent} />
          <ChevronRight className="chevron" />
        </button>
        <MapBody id={id} onUnfold={isOpen ? undefined : toggle} />
      </article>
    </div>
  );
});

/** A map by itself, in the panel. */
export function MapViewer({ id }: { id: string }): ReactNode {
  return (
    <div className="viewer">
      <MapSummary agent={agentOf(useSession(id).state, id)} />
      <MapBody id={id} />
    </div>
  );
}

/** With `onUnfold`, the items are folded away. */
function MapBody({ id, onUnfold }: { id: string; onUnfold?(): void }): ReactNode {
  const session = useSession();
  const agent = agentOf(session.state, id);
  const { filter = "all" } = useSignal(queryOf(session, id));

  function pick(picked: ItemFilter | undefined): void {
    filterItems(session, id, picked);
    onUnfold?.();
  }

  return (
    <div className="map-body">
      <ProgressBar agent={agent} />
      <ItemFilters agent={agent} picked={onUnfold ? undefined : filter} onPick={pick} />
      <MapReason agent={agent} />
      <MapControls agent={agent} />
      {!onUnfold && <MapDetail agent={agent} />}
    </div>
  );
}
