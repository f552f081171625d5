import "./agents.css";
import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { AgentCatalog, AgentListing } from "../../../../protocol/index.ts";
import { api } from "../net/api.ts";
import { useResource } from "../net/use-resource.ts";
import { Page } from "../shell/page.tsx";
import { ConfirmDialog } from "../ui/confirm-dialog.tsx";
import { Problem } from "../ui/notices.tsx";
import { useSignal } from "../ui/signal.ts";
import { stored } from "../ui/storage.ts";
import { AgentForm, type Editing } from "./agent-form.tsx";
import { AgentRow } from "./agent-row.tsx";

const GROUPS: { origin: AgentListing["origin"]; title: string }[] = [
  { origin: "saved", title: "Yours" },
  { origin: "other", title: "From other programs" },
  { origin: "built-in", title: "Built in" },
];

const BLANK = { name: "", description: "", prompt: "" };

/** The open form, which outlasts a reload and a visit to another page. */
const unsaved = stored<Editing | null>("unsaved-agent", null);

export function AgentsPage(): ReactNode {
  const { data, problem, set } = useResource<AgentCatalog>("/agents");
  const editing = useSignal(unsaved);
  const [deleting, setDeleting] = useState<AgentListing>();

  function done(catalog?: AgentCatalog): void {
    if (catalog) set(catalog);
    unsaved.set(null);
    setDeleting(undefined);
  }

  if (editing && data) return <AgentForm editing={editing} tools={data.tools} onChange={unsaved.set} onDone={done} />;
  const add = (
    <button type="button" className="button primary" onClick={() => unsaved.set({ agent: BLANK, isNew: true })}>
      <Plus /> New agent
    </button>
  );
  return (
    <Page title="Saved agents" actions={add}>
      <Problem text={problem} />
      {data?.problems.map(({ file, text }) => (
        <Problem key={file} text={`${file} ${text}.`} />
      ))}
      {GROUPS.map(({ origin, title }) => {
        const agents = data?.agents.filter((agent) => agent.origin === origin);
        if (!agents || (agents.length === 0 && origin !== "saved")) return null;
        return (
          <section key={origin} className="stack agent-group" aria-label={title}>
            <h2>{title}</h2>
            {agents.length === 0 ? (
              <p className="muted">None yet. Write one, or copy one below. Every chat can then delegate to it.</p>
            ) : (
              <ul className="card">
                {agents.map((agent) => (
                  <AgentRow key={agent.name} agent={agent} onEdit={unsaved.set} onDelete={() => setDeleting(agent)} />
                ))}
              </ul>
            )}
          </section>
        );
      })}
      {deleting && <DeleteDialog agent={deleting} onDone={done} />}
    </Page>
  );
}

function DeleteDialog({ agent, onDone }: { agent: AgentListing; onDone(catalog?: AgentCatalog): void }): ReactNode {
  const remove = async () => onDone(await api.delete<AgentCatalog>(`/agents/${encodeURIComponent(agent.name)}`));
  return (
    <ConfirmDialog title={`Delete ${agent.name}?`} label="Delete" onConfirm={remove} onCancel={onDone}>
      <p>Its file is deleted for good. Agents of this kind that are at work go on.</p>
    </ConfirmDialog>
  );
}
