import type { ReactNode } from "react";
import { agentOf } from "../../../../protocol/index.ts";
import { useSession } from "../session/context.ts";
import { AgentDetail } from "./agent-detail.tsx";
import { AgentSummary } from "./agent-summary.tsx";
import { useRunPicker } from "./run-picker.tsx";

/** An agent by itself, at its latest run unless another is picked. */
export function AgentViewer({ id }: { id: string }): ReactNode {
  const { runs } = agentOf(useSession(id).viewOf(id).state, id);
  const [run, picker] = useRunPicker(runs);
  if (runs.length === 0) return <p className="muted">The main agent has not run yet. Send it a message in the chat.</p>;
  return (
    <div className="viewer">
      {picker}
      <AgentSummary agent={id} run={run} />
      <AgentDetail agent={id} run={run} />
    </div>
  );
}
