// npm run eval: see docs/evaluation.md.
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { Command, InvalidArgumentError } from "commander";
import { ARMS, attempt } from "./attempt.mjs";
import { progressLine, table } from "./report.mjs";
import { TASKS } from "./tasks/index.mjs";
import { writeFiles } from "./workspace.mjs";

function wholeSeconds(value) {
  if (!/^[1-9]\d{0,4}$/.test(value)) throw new InvalidArgumentError("Give a whole number from 1 to 99999.");
  return Number(value);
}

// npm runs a script in the package's folder, not where the path was typed.
const typedPath = (path) => resolve(process.env.INIT_CWD ?? ".", path);

const program = new Command("npm run eval --")
  .argument("[words...]", "run only the tasks whose group/name has one of these")
  .option("--model <provider/id>", "the model, if not that of the settings")
  .option("--config <file>", "a settings file to use instead of your own", typedPath)
  .option("--seconds <n>", "the time for each attempt", wholeSeconds, 600)
  .option("--tokens <n>", "the budget of each attempt", "500k")
  .option("--out <folder>", "where the transcripts and results.json go", typedPath)
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse();

const words = program.args;
const tasks = TASKS.filter(({ id }) => words.length === 0 || words.some((word) => id.includes(word)));
if (tasks.length === 0) program.error(`No task matches. There are: ${TASKS.map(({ id }) => id).join(", ")}`);

const ownHome = resolve(process.env.FLOTILLA_HOME || join(homedir(), ".flotilla"));
const ownSettings = join(ownHome, "config.yaml");
const options = { ownHome, config: existsSync(ownSettings) ? ownSettings : undefined, ...program.opts() };
const out = options.out ?? join(tmpdir(), `flotilla-eval-${randomUUID().slice(0, 8)}`);

const results = [];
for (const task of tasks) {
  for (const arm of ARMS) {
    const { transcript, ...result } = await attempt(task, arm, options).catch(({ message }) =>
      program.error(message.replace("--budget-tokens", "--tokens")),
    );
    results.push(result);
    writeFiles(out, { [`${task.id}.${arm}.jsonl`]: transcript, "results.json": JSON.stringify(results, null, 2) });
    console.error(progressLine(result));
  }
}
console.log(`Model: ${results.find(({ model }) => model)?.model}\n\n${table(results)}\n\nTranscripts: ${out}`);
