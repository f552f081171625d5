import { Diff, Undo2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { type Agent, isLive, type Reply } from "../../../../protocol/index.ts";
import { plainText } from "../../../../text/index.ts";
import { useSession } from "../session/context.ts";
import { ChangeList } from "../text/change-list.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Problem } from "../ui/notices.tsx";
import { useAction } from "../ui/use-action.ts";

/** The agent's changes over all of its runs, and the way to take them back. */
export function AgentChanges({ agent }: { agent: Agent }): ReactNode {
  const session = useSession();
  const { run, problem, isBusy } = useAction();
  const [reply, setReply] = useState<Reply>();
  const order = (verb: string) =>
    run(async () => setReply(await session.send({ type: "input", text: `/agents ${verb} ${agent.ref}` })));
  const changes = reply?.changes;
  if (agent.runs.every(({ isUndone }) => isUndone) && !reply) return null;
  return (
    <div className="stack">
      <div className="row">
        <button
          type="button"
          className="button"
          disabled={session.isUnfinished}
          onClick={() => isBusy || order("diff")}
        >
          {isLive(agent) ? <Diff /> : <Undo2 />} {isLive(agent) ? "All changes" : "Review or undo"}
        </button>
      </div>
      {!changes && reply?.text && (
        <p className="muted small" role="status">
          {plainText(reply.text)}
        </p>
      )}
      {!changes && <Problem text={problem} />}
      {changes && (
        <Dialog title={`The changes of ${agent.ref}`} onClose={() => setReply(undefined)}>
          <div className="changes-scroller" tabIndex={0}>
            <ChangeList {...changes} />
          </div>
          <Problem text={problem} />
          {changes.diffs.length > 0 && !isLive(agent) && !agent.worktree && (
            <div className="row end">
              <button type="button" className="button danger" disabled={isBusy} onClick={() => order("undo")}>
                Undo these changes
              </button>
            </div>
          )}
        </Dialog>
      )}
    </div>
  );
}
