import { Diff, GitBranch } from "lucide-react";
import { type ReactNode, useState } from "react";
import { type Changes, transcriptOf } from "../../../../protocol/index.ts";
import { messageOf } from "../../../../util/index.ts";
import { ChangeList } from "../text/change-list.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Problem } from "../ui/notices.tsx";
import { useAction } from "../ui/use-action.ts";
import { useSession } from "./context.ts";
import { runSlash } from "./slash.ts";

/** The title bar's buttons for /diff and /fork. */
export function SessionActions(): ReactNode {
  const session = useSession("fleet");
  const action = useAction();
  const [shown, setShown] = useState<{ title: string; changes?: Changes; problem?: string }>();
  const hasConversation = transcriptOf(session.view.transcripts, session.state.mainId).exchanges.length > 0;

  async function showChanges(): Promise<void> {
    const { changes } = await session.send({ type: "input", text: "/diff" });
    setShown({ title: "The changes of this session", changes });
  }

  const button = (label: string, hint: string, icon: ReactNode, work: () => Promise<void>) => (
    <button
      type="button"
      className="button quiet"
      title={session.isUnfinished ? "Continue the unfinished work first" : hint}
      disabled={session.isUnfinished}
      onClick={() =>
        action.isBusy ||
        action.run(() => work().catch((error) => setShown({ title: label, problem: messageOf(error) })))
      }
    >
      {icon}
      <span className="wide-only">{label}</span>
    </button>
  );

  return (
    <>
      {button("Changes", "Show what this session has changed", <Diff />, showChanges)}
      {hasConversation &&
        button("Fork", "Go on in a copy of this conversation", <GitBranch />, () => runSlash(session, "/fork"))}
      {shown && (
        <Dialog title={shown.title} onClose={() => setShown(undefined)}>
          {shown.changes && (
            <div className="changes-scroller" tabIndex={0}>
              <ChangeList {...shown.changes} />
            </div>
          )}
          <Problem text={shown.problem} />
        </Dialog>
      )}
    </>
  );
}
