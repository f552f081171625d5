import { type ReactNode, useState } from "react";
import { agentOf } from "../../../../protocol/index.ts";
import { useSession } from "../session/context.ts";
import { AgentDetail } from "./agent-detail.tsx";
import { AgentSummary } from "./agent-summary.tsx";

/** An agent by itself, at its latest run unless another is picked. */
export function AgentViewer({ id }: { id: string }): ReactNode {
  const { runs } = agentOf(useSession(id).viewOf(id).state, id);
  const [picked, setPicked] = useState<number>();
  const run = picked ?? runs.length;
  return (
    <div className="viewer">
      {runs.length > 1 && (
        <select
          className="input"
          aria-label="Run"
          value={run}
          onChange={({ target }) =>
            setPicked(target.selectedIndex + 1 < runs.length ? target.selectedIndex + 1 : undefined)
          }
        >
          {runs.map(({ number, status }) => (
            <option key={number} value={number}>
              Run {number}: {status}
            </option>
          ))}
        </select>
      )}
      <AgentSummary agent={id} run={run} />
      <AgentDetail key={run} agent={id} run={run} />
    </div>
  );
}
