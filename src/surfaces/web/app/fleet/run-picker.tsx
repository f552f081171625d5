import { type ReactNode, useState } from "react";
import type { Run } from "../../../../protocol/index.ts";

/** The number of the run to show, which is the latest unless another is picked, and the menu that picks it. */
export function useRunPicker(runs: readonly Run[]): [run: number, menu: ReactNode] {
  const latest = runs.at(-1)?.number ?? 0;
  const [picked, setPicked] = useState<number>();
  const run = picked ?? latest;
  return [
    run,
    runs.length > 1 && (
      <select
        key="run"
        className="input run-picker"
        aria-label="Run"
        value={run}
        onChange={({ target }) => setPicked(Number(target.value) < latest ? Number(target.value) : undefined)}
      >
        {runs.map(({ number, status }) => (
          <option key={number} value={number}>
            Run {number}: {status}
          </option>
        ))}
      </select>
    ),
  ];
}
