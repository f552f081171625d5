// Makes N ended sessions of one turn. Half are in the current folder, and the others each in a folder of their own.
import { mkdtempSync } from "node:fs";
import { resolve } from "node:path";
import { openSession } from "../../dist/index.js";
import { PROMPT, range } from "../workload.mjs";

for (const index of range(Number(process.argv[2]))) {
  const session = await openSession({ cwd: index % 2 ? mkdtempSync(resolve("../workspace-")) : undefined });
  const { status, reason } = await session.send(PROMPT);
  await session.close();
  if (status !== "completed") throw new Error(reason);
}
