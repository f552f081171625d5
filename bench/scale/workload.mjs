// What the scale measurements and their server agree on.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { range } from "../workload.mjs";

export const CONCURRENCY = 16;
export const BYTES_PER_LINE = 64;

export const inputPath = (part) => `parts/${part}.txt`;
export const outputPath = (part) => `out/${part}.txt`;
export const lineOf = (part) => `This is the text of part ${part}.`;
export const reportOf = (part, step) => `Part ${part} was seen at step ${step}.`;

export function writeInputs(folder, count, linesEach = 1) {
  mkdirSync(join(folder, "parts"), { recursive: true });
  const textOf = (part) => `${lineOf(part).padEnd(BYTES_PER_LINE - 1)}\n`.repeat(linesEach);
  for (const part of range(count)) writeFileSync(join(folder, inputPath(part)), textOf(part));
}
