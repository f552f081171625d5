import { List, Pencil, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { SavedServer, ServerListing, ServersFound, ServersRequest, SetupStatus } from "../../api.ts";
import { reveal } from "../ui/reveal.ts";
import { EditDialog, RemoveDialog } from "./server-dialogs.tsx";
import { ServerModels } from "./server-models.tsx";
import { TrialOutcome, useTrial } from "./trial.tsx";

interface Props {
  status: SetupStatus;
  /** A model was chosen. */
  onSaved(status: SetupStatus): void;
  /** A server was edited or removed. */
  onChanged(status: SetupStatus): void;
}

export function SavedServers(props: Props): ReactNode {
  if (props.status.saved.length === 0) return null;
  return (
    <section className="card stack setup-card" aria-label="Saved servers">
      <h2>Saved servers</h2>
      <ul className="stack">
        {props.status.saved.map((server) => (
          <ServerRow key={server.name} server={server} {...props} />
        ))}
      </ul>
    </section>
  );
}

function ServerRow({ server, status, onSaved, onChanged }: Props & { server: SavedServer }): ReactNode {
  const { name, url, hasKey } = server;
  const trial = useTrial();
  const [listing, setListing] = useState<ServerListing>();
  const [dialog, setDialog] = useState<"edit" | "remove">();
  const isInUse = Boolean(status.model?.startsWith(`${name}/`));

  function list(): void {
    setListing(undefined);
    trial.start({
      doing: "Looking for models",
      path: "/setup/servers",
      body: { name, url } satisfies ServersRequest,
      onAnswer: ({ servers }: ServersFound) => setListing(servers[0]),
    });
  }

  function close(changed?: SetupStatus): void {
    setDialog(undefined);
    if (!changed) return;
    trial.reset();
    setListing(undefined);
    onChanged(changed);
  }

  return (
    <li className="found-server" aria-label={name}>
      <div className="row">
        <div className="server-name">
          <div className="row">
            <h3>{name}</h3>
            {isInUse && <span className="badge">in use</span>}
            {hasKey && <span className="badge">has a key</span>}
          </div>
          <code className="muted">{url}</code>
        </div>
        <div className="row server-actions">
          <button type="button" className="button quiet" aria-label={`Models of ${name}`} onClick={list}>
            <List /> Models
          </button>
          <button type="button" className="button quiet" aria-label={`Edit ${name}`} onClick={() => setDialog("edit")}>
            <Pencil /> Edit
          </button>
          <button
            type="button"
            className="button quiet"
            aria-label={`Remove ${name}`}
            onClick={() => setDialog("remove")}
          >
            <Trash2 /> Remove
          </button>
        </div>
      </div>
      <TrialOutcome trial={trial} />
      {listing && (
        <div ref={reveal} className="outcome stack">
          <ServerModels server={listing} keyHint="Press Edit to enter one." inUse={status.model} onSaved={onSaved} />
        </div>
      )}
      {dialog === "edit" && <EditDialog server={server} onClose={close} />}
      {dialog === "remove" && <RemoveDialog server={server} isInUse={isInUse} onClose={close} />}
    </li>
  );
}
