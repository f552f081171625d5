import { Copy, Pencil, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import type { AgentListing } from "../../../../protocol/index.ts";
import { oneLine } from "../../../../text/index.ts";
import type { Editing } from "./agent-form.tsx";

interface Props {
  agent: AgentListing;
  onEdit(editing: Editing): void;
  onDelete(): void;
}

export function AgentRow({ agent, onEdit, onDelete }: Props): ReactNode {
  const { name, description, model, origin, revision, warnings } = agent;
  // Another program's file may hold rules that a copy made by the form would lose.
  const actions = [
    origin === "saved" && { label: "Edit", Icon: Pencil, act: () => onEdit({ agent, isNew: false, revision }) },
    origin === "built-in" && {
      label: "Copy",
      Icon: Copy,
      act: () => onEdit({ agent: { ...agent, name: `my-${name}` }, isNew: true, copyOf: name }),
    },
    origin === "saved" && { label: "Delete", Icon: Trash2, act: onDelete },
  ].filter((action) => action !== false);
  return (
    <li className="saved-agent">
      <div>
        <div className="row">
          <h3>{name}</h3>
          {model && <span className="badge plain">{model}</span>}
        </div>
        <p className="muted small">{oneLine(description, 400)}</p>
        {origin === "other" && <code className="muted">{agent.file}</code>}
        {warnings.length > 0 && <p className="caution small">Loaded, but {warnings.join("; ")}.</p>}
      </div>
      {actions.map(({ label, Icon, act }) => (
        <button key={label} type="button" className="button quiet" aria-label={`${label} ${name}`} onClick={act}>
          <Icon /> <span>{label}</span>
        </button>
      ))}
    </li>
  );
}
