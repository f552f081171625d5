import "./card.css";
import { ChevronRight } from "lucide-react";
import { memo, type NamedExoticComponent, type ReactNode, useMemo } from "react";
import { describeOverwrites, type RunId } from "../../../../display/index.ts";
import { agentOf } from "../../../../protocol/index.ts";
import { cardsOf } from "../chat/rows.ts";
import { MapCard } from "../map/map-card.tsx";
import { Warning } from "../session/banners.tsx";
import { useSession, useUnfolded } from "../session/context.ts";
import { AgentDetail } from "./agent-detail.tsx";
import { AgentSummary } from "./agent-summary.tsx";
import { displayStatusOf } from "./display-status.ts";
import { useRun } from "./use-run.ts";

export function AgentCard(id: RunId): ReactNode {
  return agentOf(useSession().state, id.agent).map ? <MapCard id={id.agent} /> : <RunCard {...id} />;
}

/** One run of a sub-agent in the conversation, with those that it started under it. */
const RunCard: NamedExoticComponent<RunId> = memo((id) => {
  const { session, agent, run, entries } = useRun(id);
  const [isOpen, toggle] = useUnfolded(`${id.agent}/${id.run}`);
  const { state } = session;
  const children = useMemo(() => cardsOf(state, entries), [state, entries]);
  // Lost work must not wait for the card to be opened.
  const overwrites = isOpen ? [] : describeOverwrites(state, agent, run);
  return (
    <div className="agent">
      <article aria-label={`Agent ${agent.ref}`} data-status={displayStatusOf(session, agent, run)}>
        <button type="button" className="agent-head" aria-expanded={isOpen} onClick={toggle}>
          <AgentSummary {...id} />
          <ChevronRight className="chevron" />
        </button>
        {overwrites.length > 0 && (
          <div className="cautions">
            {overwrites.map((text) => (
              <Warning key={text} text={text} />
            ))}
          </div>
        )}
        {isOpen && <AgentDetail {...id} />}
      </article>
      {children.map((child) => (
        <AgentCard key={`${child.agent}/${child.run}`} agent={child.agent} run={child.run} />
      ))}
    </div>
  );
});
