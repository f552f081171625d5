// The results as text.
import { availableParallelism, cpus } from "node:os";

export function formatFigures({ agentCount, admitted, rounds }, results) {
  const title = `W(${agentCount})${admitted ? `, ${admitted} at once` : ""}${rounds > 1 ? `, median of ${rounds}` : ""}`;
  return table([
    [title, "Wall s", "CPU s", "Peak MiB", "First request ms", "429s"],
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
