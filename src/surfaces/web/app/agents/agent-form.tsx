import { type ReactNode, type SubmitEvent, useState } from "react";
import { type OwnDefinition, SIZES } from "../../../../protocol/index.ts";
import type { AgentCatalog, AgentDraft } from "../../api.ts";
import { api } from "../net/api.ts";
import { Page } from "../shell/page.tsx";
import { Problem } from "../ui/notices.tsx";
import { useAction } from "../ui/use-action.ts";
import { ToolPicker } from "./tool-picker.tsx";

export interface Editing {
  agent: OwnDefinition;
  isNew: boolean;
}

interface Props extends Editing {
  tools: readonly string[];
  onDone(catalog?: AgentCatalog): void;
}

export function AgentForm({ agent, isNew, tools, onDone }: Props): ReactNode {
  const { run, problem, isBusy } = useAction();
  const [chosen, setChosen] = useState(agent.tools);

  function save(event: SubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    const field = (name: string) => String(form.get(name)).trim();
    const draft: AgentDraft = {
      isNew,
      description: field("description"),
      prompt: field("prompt"),
      tools: chosen,
      model: field("model") || undefined,
      maxSteps: Number(field("maxSteps")) || undefined,
    };
    void run(async () => onDone(await api.put<AgentCatalog>(`/agents/${encodeURIComponent(field("name"))}`, draft)));
  }

  return (
    <Page title={isNew ? "New agent" : `Edit ${agent.name}`}>
      <form className="stack" onSubmit={save}>
        <label className="field">
          Name
          <input
            className="input"
            name="name"
            defaultValue={agent.name}
            readOnly={!isNew}
            placeholder="code-reviewer"
            autoCapitalize="none"
            required
          />
        </label>
        <label className="field">
          Description
          <input className="input" name="description" defaultValue={agent.description} maxLength={1000} required />
          <small>When to use it. The delegating model chooses by this alone.</small>
        </label>
        <label className="field">
          Prompt
          <textarea className="input" name="prompt" defaultValue={agent.prompt} rows={12} required />
        </label>
        <ToolPicker all={tools} chosen={chosen} onChange={setChosen} />
        <div className="pair">
          <label className="field">
            Model
            <input className="input" name="model" defaultValue={agent.model} placeholder="Its parent's" list="sizes" />
            <small>A size, or provider/id.</small>
          </label>
          <label className="field">
            Most steps
            <input
              className="input"
              name="maxSteps"
              type="number"
              min={1}
              defaultValue={agent.maxSteps}
              placeholder="The setting"
            />
          </label>
        </div>
        <datalist id="sizes">
          {SIZES.map((size) => (
            <option key={size} value={size} />
          ))}
        </datalist>
        <Problem text={problem} />
        <div className="row end">
          <button type="button" className="button" onClick={() => onDone()}>
            Cancel
          </button>
          <button type="submit" className="button primary" disabled={isBusy}>
            Save
          </button>
        </div>
      </form>
    </Page>
  );
}
