import type { ReactNode } from "react";

interface Props {
  all: readonly string[];
  /** Undefined for its parent's. */
  chosen: string[] | undefined;
  onChange(chosen: string[] | undefined): void;
}

const DEFAULT_TOOLS = ["read_file", "list_dir", "search_files"];

export function ToolPicker({ all, chosen, onChange }: Props): ReactNode {
  return (
    <fieldset className="tool-picker">
      <legend>Tools</legend>
      <label>
        <input type="checkbox" checked={!chosen} onChange={() => onChange(chosen ? undefined : DEFAULT_TOOLS)} />
        All that its parent has
      </label>
      {chosen && (
        <div className="card">
          {all.map((tool) => (
            <label key={tool}>
              <input
                type="checkbox"
                checked={chosen.includes(tool)}
                onChange={({ target }) =>
                  onChange(target.checked ? [...chosen, tool] : chosen.filter((other) => other !== tool))
                }
              />
              <code>{tool}</code>
            </label>
          ))}
        </div>
      )}
    </fieldset>
  );
}
