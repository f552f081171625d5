// The results as text.
import { availableParallelism, cpus } from "node:os";

export function formatWorkload({ agentCount, rounds, results, checks }) {
  const figures = table([
    [`W(${agentCount}), median of ${rounds}`, "Wall s", "CPU s", "Peak MiB", "First request ms"],
    ...results.map(({ name, wallSeconds, cpuSeconds, peakMiB, firstRequestMs }) => [
      name,
      number(wallSeconds, 2),
      number(cpuSeconds, 2),
      number(peakMiB, 0),
      number(firstRequestMs, 0),
    ]),
  ]);
  return `${figures}\n\n${formatChecks("Flotilla's targets", checks)}`;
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
