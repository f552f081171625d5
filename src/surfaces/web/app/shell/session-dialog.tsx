// Renames a session, or deletes it after asking.
import { Trash2 } from "lucide-react";
import { type FormEvent, type ReactNode, useState } from "react";
import type { SessionListing } from "../../../../protocol/index.ts";
import { oneLine } from "../../../../text/index.ts";
import type { DeletedSession } from "../../api.ts";
import { api } from "../net/api.ts";
import { ConfirmDialog } from "../ui/confirm-dialog.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Problem } from "../ui/notices.tsx";
import { useAction } from "../ui/use-action.ts";
import { navigate } from "./router.tsx";
import { refreshSessions, titleOf } from "./sessions.ts";

const MAX_TITLE = 100;

interface SessionDialogProps {
  session: SessionListing;
  /** After a deletion it gets what to tell the user. */
  onClose(outcome?: string): void;
}

export function SessionDialog(props: SessionDialogProps): ReactNode {
  const [isDeleting, setDeleting] = useState(false);
  return isDeleting ? <Deleting {...props} /> : <Renaming {...props} onDelete={() => setDeleting(true)} />;
}

function Renaming({ session, onClose, onDelete }: SessionDialogProps & { onDelete(): void }): ReactNode {
  const [title, setTitle] = useState(oneLine(session.title, MAX_TITLE));
  const action = useAction();

  function rename(event: FormEvent): void {
    event.preventDefault();
    void action.run(async () => {
      await api.patch(`/sessions/${session.id}`, { title });
      await refreshSessions();
      onClose();
    });
  }

  return (
    <Dialog title="Rename or delete" onClose={() => onClose()}>
      <form className="stack" onSubmit={rename}>
        <label className="field">
          Title
          <input
            className="input"
            data-autofocus
            maxLength={MAX_TITLE}
            value={title}
            onFocus={({ target }) => target.select()}
            onChange={({ target }) => setTitle(target.value)}
          />
        </label>
        <Problem text={action.problem} />
        <div className="row apart">
          <button type="button" className="button danger" onClick={onDelete}>
            <Trash2 /> Delete…
          </button>
          <button type="submit" className="button primary" disabled={!title.trim()}>
            Rename
          </button>
        </div>
      </form>
    </Dialog>
  );
}

function Deleting({ session, onClose }: SessionDialogProps): ReactNode {
  async function remove(): Promise<void> {
    const { text } = await api.delete<DeletedSession>(`/sessions/${session.id}`);
    // An address may hold just the start of an id.
    const [, page, shown] = location.pathname.split("/");
    if (page === "sessions" && shown && session.id.startsWith(shown)) navigate("/", { replace: true });
    await refreshSessions();
    onClose(text);
  }

  return (
    <ConfirmDialog
      title="Delete this session?"
      label={
        <>
          <Trash2 /> Delete
        </>
      }
      onConfirm={remove}
      onCancel={onClose}
    >
      <p className="deletion">
        The conversation <b>{titleOf(session)}</b> is deleted for good, and its changes can then no longer be undone.
        The files that it wrote stay.
      </p>
    </ConfirmDialog>
  );
}
