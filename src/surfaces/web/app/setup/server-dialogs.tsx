import { type ReactNode, type SubmitEvent, useState } from "react";
import type { SavedServer, ServerEdit, SetupStatus } from "../../api.ts";
import { api } from "../net/api.ts";
import { ConfirmDialog } from "../ui/confirm-dialog.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { TrialOutcome, useTrial } from "./trial.tsx";

interface Props {
  server: SavedServer;
  onClose(changed?: SetupStatus): void;
}

const pathOf = ({ name }: SavedServer) => `/setup/servers/${encodeURIComponent(name)}`;

export function EditDialog({ server, onClose }: Props): ReactNode {
  const trial = useTrial();
  const [url, setUrl] = useState(server.url);
  const [key, setKey] = useState("");
  const [dropsKey, setDropsKey] = useState(false);
  const isMoved = url.trim() !== server.url;
  const canKeepKey = server.hasKey && !isMoved && !key.trim();

  function submit(event: SubmitEvent): void {
    event.preventDefault();
    trial.start({
      doing: "Asking the server for its models",
      method: "PUT",
      path: pathOf(server),
      body: { url: url.trim(), key: canKeepKey && dropsKey ? null : key.trim() } satisfies ServerEdit,
      onAnswer: onClose,
    });
  }

  return (
    <Dialog title={`Edit ${server.name}`} onClose={() => onClose()}>
      <form className="stack" onSubmit={submit} onChange={() => trial.reset()}>
        <label className="field">
          URL
          <input
            className="input"
            autoCapitalize="none"
            data-autofocus
            value={url}
            onChange={({ target }) => setUrl(target.value)}
          />
        </label>
        <label className="field">
          Key
          <input
            className="input"
            type="password"
            autoComplete="off"
            placeholder={canKeepKey && !dropsKey ? "Leave empty to keep the saved one" : "None"}
            value={key}
            onChange={({ target }) => setKey(target.value)}
          />
        </label>
        {server.hasKey && isMoved && (
          <p className="muted small">A new address does not get the saved key. Enter it again if need be.</p>
        )}
        {canKeepKey && (
          <label className="row small">
            <input type="checkbox" checked={dropsKey} onChange={({ target }) => setDropsKey(target.checked)} />
            Remove the saved key
          </label>
        )}
        <TrialOutcome trial={trial} />
        <div className="row end">
          <button type="submit" className="button primary" disabled={Boolean(trial.running)}>
            Try and save
          </button>
        </div>
      </form>
    </Dialog>
  );
}

export function RemoveDialog({ server, isInUse, onClose }: Props & { isInUse: boolean }): ReactNode {
  const remove = async () => onClose(await api.delete<SetupStatus>(pathOf(server)));
  return (
    <ConfirmDialog title={`Remove ${server.name}?`} label="Remove" onConfirm={remove} onCancel={onClose}>
      <p>
        Flotilla forgets its address{server.hasKey && ", its key"} and its models' settings. Chats that ran on it will
        need another model.{isInUse && " So will new chats, which use it now."}
      </p>
    </ConfirmDialog>
  );
}
