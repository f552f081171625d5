import { RotateCw } from "lucide-react";
import { memo, type NamedExoticComponent, type ReactNode } from "react";
import { type RunId, runAt } from "../../../../display/index.ts";
import { agentOf, type Entry, isUsersTask } from "../../../../protocol/index.ts";
import { capitalized, oneLine } from "../../../../text/index.ts";
import { AgentCard } from "../fleet/agent-card.tsx";
import { StatusIcon } from "../fleet/status-icon.tsx";
import { useSession } from "../session/context.ts";
import { Problem } from "../ui/notices.tsx";
import { useAction } from "../ui/use-action.ts";
import { TaskDetails } from "./details.tsx";
import { StepRow } from "./step-row.tsx";

/** An entry of the main agent's. */
export const EntryRow: NamedExoticComponent<{ entry: Entry; card?: RunId }> = memo(({ entry, card }) => {
  const { state } = useSession();
  if (card)
    return (
      <>
        <AgentCard agent={card.agent} run={card.run} />
        {card.run === 1 && isUsersTask(agentOf(state, card.agent)) && <TaskDetails task={card.agent} />}
      </>
    );
  if (entry.type === "ended") return <TurnEnding agent={entry.agent} run={entry.run} />;
  return <StepRow entry={entry} />;
});

function TurnEnding(id: RunId): ReactNode {
  const session = useSession(id.agent);
  const action = useAction();
  const { agent, run } = runAt(session.state, id);
  const headline = capitalized(run.status) + (run.reason ? `: ${oneLine(run.reason, 1000)}` : "");
  if (run.status === "stopped")
    return (
      <p className="aside">
        <StatusIcon status="stopped" /> {headline}
      </p>
    );
  return (
    <div className="stack">
      <Problem text={action.problem ?? headline} />
      {run.status === "failed" && run === agent.runs.at(-1) && (
        <div>
          <button
            type="button"
            className="button"
            onClick={() => action.run(() => session.send({ type: "continue", retry: true }))}
          >
            <RotateCw /> Try again
          </button>
        </div>
      )}
    </div>
  );
}
