// W(N): the main agent starts N sub-agents at once. Each reads its files, one a step, then streams a report.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export const FILES_PER_AGENT = 4;
export const LATENCY_MS = 200;
export const PROMPT = "Survey every part of this project, with one sub-agent a part.";
export const ANSWER = "Every part has been surveyed.";

const LINES_PER_FILE = 64;
const BYTES_PER_LINE = 64;
const DELTAS_PER_REPORT = 100;

export const range = (length) => Array.from({ length }, (_, index) => index);

export const taskFor = (part) => `Read the files of part ${part} and report on them.`;

export function partNamedIn(text) {
  const match = /Read the files of part (\d+) /.exec(text);
  return match ? Number(match[1]) : undefined;
}

export const filePath = (part, file) => `parts/${part}-${file}.txt`;

// No two lines or reports are alike, so one agent's work cannot pass for another's.
export const fileLines = (part, file) =>
  range(LINES_PER_FILE).map((line) => `part ${part} file ${file} line ${line} `.padEnd(BYTES_PER_LINE - 1, "x"));

export const reportDeltas = (part) => range(DELTAS_PER_REPORT).map((word) => `p${part}w${word} `);

export function writeWorkspace(folder, agentCount) {
  mkdirSync(join(folder, "parts"), { recursive: true });
  for (const part of range(agentCount)) {
    for (const file of range(FILES_PER_AGENT)) {
      writeFileSync(join(folder, filePath(part, file)), `${fileLines(part, file).join("\n")}\n`);
    }
  }
}
