// What the scale measurements and their server agree on.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { range } from "../workload.mjs";

export const CONCURRENCY = 16;
/** What each sub-agent of the reader's workload says before its call. */
export const LONG_TEXT = { deltas: 64, charactersEach: 8192 };

export const inputPath = (part) => `parts/${part}.txt`;
export const outputPath = (part) => `out/${part}.txt`;
export const lineOf = (part) => `This is the text of part ${part}.`;
export const reportOf = (part, step) => `Part ${part} was seen at step ${step}.`;

export function writeInputs(folder, count, linesEach = 1) {
  mkdirSync(join(folder, "parts"), { recursive: true });
  const textOf = (part) => `${lineOf(part).padEnd(63)}\n`.repeat(linesEach);
  for (const part of range(count)) writeFileSync(join(folder, inputPath(part)), textOf(part));
}
