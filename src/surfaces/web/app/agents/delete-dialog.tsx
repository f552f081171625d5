import type { ReactNode } from "react";
import type { AgentCatalog, AgentListing } from "../../../../protocol/index.ts";
import { api } from "../net/api.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Problem } from "../ui/notices.tsx";
import { useAction } from "../ui/use-action.ts";

export function DeleteDialog({
  agent,
  onDone,
}: {
  agent: AgentListing;
  onDone(catalog?: AgentCatalog): void;
}): ReactNode {
  const { run, problem, isBusy } = useAction();
  const remove = () =>
    run(async () => onDone(await api.delete<AgentCatalog>(`/agents/${encodeURIComponent(agent.name)}`)));
  return (
    <Dialog title={`Delete ${agent.name}?`} onClose={() => onDone()}>
      <p>Its file is deleted for good. Agents of this kind that are at work go on.</p>
      <Problem text={problem} />
      <div className="row end">
        <button type="button" className="button" data-autofocus onClick={() => onDone()}>
          Keep it
        </button>
        <button type="button" className="button danger" disabled={isBusy} onClick={remove}>
          Delete
        </button>
      </div>
    </Dialog>
  );
}
