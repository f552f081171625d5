import "./card.css";
import { ChevronRight } from "lucide-react";
import { memo, type NamedExoticComponent, type ReactNode, useMemo } from "react";
import { describeOverwrites, entriesOfRun, lastResumptionOf, type RunId } from "../../../../display/index.ts";
import { agentOf, runNumbered, transcriptOf } from "../../../../protocol/index.ts";
import { cardsOf } from "../chat/rows.ts";
import { MapCard } from "../map/map-card.tsx";
import { useSession, useUnfolded } from "../session/context.ts";
import { AgentDetail } from "./agent-detail.tsx";
import { AgentSummary } from "./agent-summary.tsx";
import { Cautions } from "./cautions.tsx";
import { displayStatusOf } from "./display-status.ts";
import { useRunPicker } from "./run-picker.tsx";

export function AgentCard(id: RunId): ReactNode {
  return agentOf(useSession().state, id.agent).map ? <MapCard id={id.agent} /> : <RunCard {...id} />;
}

/** A sub-agent in the conversation, from that run through its resumptions, with those that it started under it. */
const RunCard: NamedExoticComponent<RunId> = memo((id) => {
  const session = useSession(id.agent);
  const [isOpen, toggle] = useUnfolded(`${id.agent}/${id.run}`);
  const { state, view } = session;
  const agent = agentOf(state, id.agent);
  const last = lastResumptionOf(agent, id.run);
  const runs = agent.runs.slice(id.run - 1, last);
  const [picked, picker] = useRunPicker(runs);
  const transcript = transcriptOf(view.transcripts, id.agent);
  // The transcript grows in place, so its length is what tells of a change.
  const children = useMemo(
    () => cardsOf(state, entriesOfRun(transcript, id.run, last)),
    [state, transcript, transcript.entries.length, id.run, last],
  );
  // Lost work must not wait for the card to be opened.
  const overwrites = isOpen ? [] : [...new Set(runs.flatMap((run) => describeOverwrites(state, agent, run)))];
  return (
    <div className="agent">
      <article
        aria-label={`Agent ${agent.ref}`}
        data-status={displayStatusOf(session, agent, runNumbered(agent, last))}
      >
        <button type="button" className="agent-head" aria-expanded={isOpen} onClick={toggle}>
          <AgentSummary agent={id.agent} run={last} />
          <ChevronRight className="chevron" />
        </button>
        <Cautions texts={overwrites} />
        {isOpen && (
          <AgentDetail agent={id.agent} run={picked}>
            {picker}
          </AgentDetail>
        )}
      </article>
      {children.map((child) => (
        <AgentCard key={`${child.agent}/${child.run}`} agent={child.agent} run={child.run} />
      ))}
    </div>
  );
});
