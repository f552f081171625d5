// The results as text.
import { availableParallelism, cpus } from "node:os";

const titleOf = ({ agentCount, admitted, rounds }) =>
  `W(${agentCount})${admitted ? `, ${admitted} at once` : ""}${rounds > 1 ? `, median of ${rounds}` : ""}`;

export function formatFigures(workload, results) {
  return table([
    [titleOf(workload), "Wall s", "CPU s", "Peak MiB", "First request ms", "429s"],
    ...results.map(({ name, wallSeconds, cpuSeconds, peakMiB, firstRequestMs, refusals }) =>
      wallSeconds === undefined
        ? [name, "did not finish", "", "", "", ""]
        : [
            name,
            number(wallSeconds, 2),
            number(cpuSeconds, 2),
            number(peakMiB, 0),
            number(firstRequestMs, 0),
            number(refusals, 0),
          ],
    ),
  ]);
}

export function formatWires(workload, rival, wires) {
  const figures = ({ model, wallSeconds, cpuSeconds, peakMiB, firstRequestMs }) => [
    model,
    number(wallSeconds, 2),
    number(cpuSeconds, 2),
    number(peakMiB, 0),
    number(firstRequestMs, 0),
  ];
  return table([
    [titleOf(workload), "Model", "Wall s", "CPU s", "Peak MiB", "First request ms", "CPU ratio", "At most", "Result"],
    [`${rival.name}, Chat Completions`, ...figures(rival), "", "", ""],
    ...wires.map(({ own, label, value, limit, digits, met }) => [
      `Flotilla, ${label}`,
      ...figures(own),
      number(value, digits),
      number(limit, digits),
      met ? "met" : "MISSED",
    ]),
  ]);
}

/** A row with no limit is only shown. */
export function formatChecks(title, checks) {
  return table([
    [title, "Measured", "At most", "Result"],
    ...checks.map(({ label, value, limit, digits, met }) => [
      label,
      number(value, digits),
      ...(limit === undefined ? ["", ""] : [number(limit, digits), met ? "met" : "MISSED"]),
    ]),
  ]);
}

export function formatMachine() {
  const cpu = `${cpus()[0]?.model ?? "unknown CPU"}, ${availableParallelism()} cores`;
  return `Node ${process.version}, ${process.platform} ${process.arch}, ${cpu}`;
}

function number(value, digits) {
  return value.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits });
}

function table([header, ...rows]) {
  const widths = header.map((_, column) => Math.max(...[header, ...rows].map((row) => row[column].length)));
  const align = (cell, column) => (column === 0 ? cell.padEnd(widths[column]) : cell.padStart(widths[column]));
  const rule = widths.map((width) => "-".repeat(width));
  return [header, rule, ...rows].map((row) => row.map(align).join("  ").trimEnd()).join("\n");
}
