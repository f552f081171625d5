import { type ReactNode, type SubmitEvent, useState } from "react";
import {
  type AgentCatalog,
  type AgentDraft,
  type AgentListing,
  checkAgentName,
  type OwnDefinition,
  SIZES,
} from "../../../../protocol/index.ts";
import { api, failedWith } from "../net/api.ts";
import { Page } from "../shell/page.tsx";
import { Problem } from "../ui/notices.tsx";
import { useAction } from "../ui/use-action.ts";
import { ToolPicker } from "./tool-picker.tsx";

export interface Editing extends Pick<AgentDraft, "isNew" | "revision" | "copyOf"> {
  agent: OwnDefinition;
}

interface Props {
  editing: Editing;
  tools: readonly string[];
  onChange(editing: Editing): void;
  onDone(catalog?: AgentCatalog): void;
}

/** The button that opened the form is gone. */
const focusOnce = (input: HTMLElement | null): void => input?.focus();

const MAX_STEPS = 1_000_000;

export function AgentForm({ editing, tools, onChange, onDone }: Props): ReactNode {
  const { agent, isNew } = editing;
  const { run, problem, isBusy } = useAction();
  /** What a save found in place of the version that is being edited. It is null if the agent has been deleted. */
  const [newer, setNewer] = useState<AgentListing | null>();
  const change = (fields: Partial<OwnDefinition>) => onChange({ ...editing, agent: { ...agent, ...fields } });
  const bound = (name: "name" | "description" | "prompt" | "model") => ({
    className: "input",
    value: agent[name] ?? "",
    onChange: ({ target }: { target: { value: string } }) => change({ [name]: target.value }),
  });

  async function save({ isNew, revision, copyOf }: Omit<Editing, "agent">): Promise<void> {
    const name = agent.name.trim();
    if (isNew) checkAgentName(name);
    setNewer(undefined);
    const draft: AgentDraft = {
      isNew,
      revision,
      copyOf,
      description: agent.description.trim(),
      prompt: agent.prompt.trim(),
      tools: agent.tools,
      model: agent.model?.trim() || undefined,
      maxSteps: agent.maxSteps,
    };
    try {
      onDone(await api.put<AgentCatalog>(`/agents/${encodeURIComponent(name)}`, draft));
    } catch (error) {
      if (isNew || !failedWith(error, "refused")) throw error;
      const current = (await api.get<AgentCatalog>("/agents")).agents.find((each) => each.name === name);
      if (current && current.revision === revision) throw error;
      setNewer(current ?? null);
    }
  }

  function submit(event: SubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    void run(() => save(editing));
  }

  function load(other: AgentListing): void {
    onChange({ agent: other, isNew: false, revision: other.revision });
    setNewer(undefined);
  }

  return (
    <Page title={isNew ? "New agent" : `Edit ${agent.name}`}>
      <form className="stack" onSubmit={submit}>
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
          <input {...bound("description")} required />
          <small>When to use it. The delegating model chooses by its first 300 characters at most.</small>
        </label>
        <label className="field">
          Prompt
          <textarea {...bound("prompt")} rows={12} required />
        </label>
        <ToolPicker all={tools} chosen={agent.tools} onChange={(chosen) => change({ tools: chosen })} />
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
              max={MAX_STEPS}
              value={agent.maxSteps ?? ""}
              onChange={({ target }) => change({ maxSteps: target.value ? Number(target.value) : undefined })}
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
        {newer !== undefined && (
          <div className="banner attention agent-conflict" role="alert">
            <span>
              {agent.name} has been {newer ? "changed" : "deleted"} elsewhere since you opened it, so nothing was saved.
            </span>
            {newer && (
              <button type="button" className="button" onClick={() => load(newer)}>
                Load that version
              </button>
            )}
            <button
              type="button"
              className="button"
              onClick={() => run(() => save({ isNew: !newer, revision: newer?.revision }))}
            >
              Save mine anyway
            </button>
          </div>
        )}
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
