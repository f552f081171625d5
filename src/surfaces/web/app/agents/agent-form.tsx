import type { ReactNode, SubmitEvent } from "react";
import { type AgentCatalog, type AgentDraft, type OwnDefinition, SIZES } from "../../../../protocol/index.ts";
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
  onChange(agent: OwnDefinition): void;
  onDone(catalog?: AgentCatalog): void;
}

/** The button that opened the form is gone. */
const focusOnce = (input: HTMLElement | null): void => input?.focus();

export function AgentForm({ agent, isNew, tools, onChange, onDone }: Props): ReactNode {
  const { run, problem, isBusy } = useAction();
  const bound = (name: "name" | "description" | "prompt" | "model") => ({
    className: "input",
    value: agent[name] ?? "",
    onChange: ({ target }: { target: { value: string } }) => onChange({ ...agent, [name]: target.value }),
  });

  function save(event: SubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    const draft: AgentDraft = {
      isNew,
      description: agent.description.trim(),
      prompt: agent.prompt.trim(),
      tools: agent.tools,
      model: agent.model?.trim() || undefined,
      maxSteps: agent.maxSteps,
    };
    void run(async () =>
      onDone(await api.put<AgentCatalog>(`/agents/${encodeURIComponent(agent.name.trim())}`, draft)),
    );
  }

  return (
    <Page title={isNew ? "New agent" : `Edit ${agent.name}`}>
      <form className="stack" onSubmit={save}>
        <label className="field">
          Name
          <input
            {...bound("name")}
            readOnly={!isNew}
            ref={focusOnce}
            placeholder="code-reviewer"
            autoCapitalize="none"
            required
          />
        </label>
        <label className="field">
          Description
          <input {...bound("description")} maxLength={1000} required />
          <small>When to use it. The delegating model chooses by this alone.</small>
        </label>
        <label className="field">
          Prompt
          <textarea {...bound("prompt")} rows={12} required />
        </label>
        <ToolPicker all={tools} chosen={agent.tools} onChange={(chosen) => onChange({ ...agent, tools: chosen })} />
        <div className="pair">
          <label className="field">
            Model
            <input {...bound("model")} placeholder="Its parent's" list="sizes" />
            <small>A size, or provider/id.</small>
          </label>
          <label className="field">
            Most steps
            <input
              className="input"
              type="number"
              min={1}
              value={agent.maxSteps ?? ""}
              onChange={({ target }) =>
                onChange({ ...agent, maxSteps: target.value ? Number(target.value) : undefined })
              }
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
