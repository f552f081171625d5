import "./agents.css";
import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { AgentCatalog, AgentListing } from "../../api.ts";
import { useResource } from "../net/use-resource.ts";
import { Page } from "../shell/page.tsx";
import { Problem } from "../ui/notices.tsx";
import { AgentForm, type Editing } from "./agent-form.tsx";
import { AgentRow } from "./agent-row.tsx";
import { DeleteDialog } from "./delete-dialog.tsx";

const GROUPS: { origin: AgentListing["origin"]; title: string }[] = [
  { origin: "saved", title: "Yours" },
  { origin: "other", title: "From other programs" },
  { origin: "built-in", title: "Built in" },
];

const BLANK = { name: "", description: "", prompt: "" };

export function AgentsPage(): ReactNode {
  const { data, problem, set } = useResource<AgentCatalog>("/agents");
  const [editing, setEditing] = useState<Editing>();
  const [deleting, setDeleting] = useState<AgentListing>();

  function done(catalog?: AgentCatalog): void {
    if (catalog) set(catalog);
    setEditing(undefined);
    setDeleting(undefined);
  }

  if (editing && data) return <AgentForm {...editing} tools={data.tools} onDone={done} />;
  const add = (
    <button type="button" className="button primary" onClick={() => setEditing({ agent: BLANK, isNew: true })}>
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
                  <AgentRow key={agent.name} agent={agent} onEdit={setEditing} onDelete={() => setDeleting(agent)} />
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
