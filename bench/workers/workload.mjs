// What the workers' measurements and their server agree on. An item is the number of a part, and has a file of its own.
import { createHash } from "node:crypto";
import { range } from "../workload.mjs";

const FILES_A_FOLDER = 100;
const LINES_A_FILE = 64;

/** An item's calls, one a step, before it answers. Its first "read" is of its own file, and later ones of the next files. */
export const CALLS = { answer: [], edit: ["read", "edit"] };

export const pathOf = (file) => `parts/${Math.floor(file / FILES_A_FOLDER)}/${file}.txt`;

export const revisionLine = (edits) => `This is revision ${edits}.`;

/** About 4 KB of hashes, so that compression cannot hide what is sent. */
export function textOf(file, edits = 0) {
  const lines = range(LINES_A_FILE).map((line) => createHash("sha256").update(`${file} ${line}`).digest("hex"));
  return `${[revisionLine(edits), ...lines].join("\n")}\n`;
}

export const countOf = (kind, calls) => calls.filter((each) => each === kind).length;
