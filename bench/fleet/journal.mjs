// "fill N" makes a session of N events by running agents, and prints its id. "open ID" prints how long it takes to open.
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { openSession, scriptedModel } from "../../dist/index.js";
import { FILES_PER_AGENT, fileLines, range, reportDeltas } from "../workload.mjs";

const [action, argument] = process.argv.slice(2);
const model = scriptedModel(({ step }) =>
  step < FILES_PER_AGENT
    ? { calls: [{ tool: "read_file", input: { path: `${step}.txt` } }] }
    : reportDeltas(0).join(""),
);
const startedAt = performance.now();
const session = await openSession({ model, resume: action === "open" ? argument : undefined });
console.log(action === "open" ? performance.now() - startedAt : session.id);

if (action === "fill") {
  for (const file of range(FILES_PER_AGENT)) writeFileSync(`${file}.txt`, fileLines(0, file).join("\n"));
  const journal = readdirSync(".flotilla", { recursive: true }).find((path) => path.endsWith("journal.db"));
  const database = new DatabaseSync(join(".flotilla", journal), { readOnly: true });
  while (database.prepare("SELECT max(seq) AS events FROM events").get().events < Number(argument))
    await (await session.delegate({ task: "Read the files." })).result;
}
await session.close();
