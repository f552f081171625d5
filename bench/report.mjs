// The results as text.
import { availableParallelism, cpus } from "node:os";

export function formatReport({ agentCount, rounds, results, checks }) {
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
  const targets = table([
    ["Flotilla's targets", "Measured", "At most", "Result"],
    ...checks.map(({ label, value, limit, digits, met }) => [
      label,
      number(value, digits),
      number(limit, digits),
      met ? "met" : "MISSED",
    ]),
  ]);
  const cpu = `${cpus()[0]?.model ?? "unknown CPU"}, ${availableParallelism()} cores`;
  return [figures, targets, `Node ${process.version}, ${process.platform} ${process.arch}, ${cpu}`].join("\n\n");
}

function number(value, digits) {
  return value.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits });
}

function table([header, ...rows]) {
  const widths = header.map((_, column) => Math.max(...[header, ...rows].map((row) => row[column].length)));
  const align = (cell, column) => (column === 0 ? cell.padEnd(widths[column]) : cell.padStart(widths[column]));
  const rule = widths.map((width) => "-".repeat(width));
  return [header, rule, ...rows].map((row) => row.map(align).join("  ")).join("\n");
}
