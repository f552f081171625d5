import "./filters.css";
import type { ReactNode } from "react";
import { type EndStatus, FAILURES } from "../../../../protocol/index.ts";
import { formatCount } from "../../../../text/index.ts";
import { describeCount, ENDS } from "./counted-agents.ts";
import { toneOf } from "./status-icon.tsx";

export interface FilterOption<Filter> {
  filter: Filter;
  label: string;
  /** The one that is picked shows in any case. */
  isShown: boolean;
  tone?: string;
}

interface StatusFiltersProps<Filter> {
  label: string;
  options: FilterOption<Filter>[];
  picked: Filter | undefined;
  onPick(filter: Filter): void;
}

/** One for each way to end, and one for all failures if they are of several kinds. */
export function endOptions(countOf: (end: EndStatus) => number): FilterOption<EndStatus | "failures">[] {
  const failures = FAILURES.map(countOf).filter((count) => count > 0);
  return [
    ...ENDS.map((end) => ({
      filter: end,
      label: describeCount(countOf(end), end),
      isShown: countOf(end) > 0,
      tone: toneOf(end),
    })),
    {
      filter: "failures",
      label: `${formatCount(failures.reduce((sum, count) => sum + count, 0))} not completed`,
      isShown: failures.length > 1,
    },
  ];
}

/** Counts by status, each of which filters the list below. */
export function StatusFilters<Filter extends string>({
  label,
  options,
  picked,
  onPick,
}: StatusFiltersProps<Filter>): ReactNode {
  return (
    <fieldset className="status-filters" aria-label={label}>
      {options
        .filter(({ filter, isShown }) => isShown || filter === picked)
        .map(({ filter, label, tone }) => (
          <button
            key={filter}
            type="button"
            className="button quiet"
            aria-pressed={picked === filter}
            onClick={() => onPick(filter)}
          >
            {tone && <i className={`swatch ${tone}`} />}
            {label}
          </button>
        ))}
    </fieldset>
  );
}
