// The model for one scale workload, with no latency. Asked, it says how many requests came and how many parts were read.
import { calling, identify, MAIN, saying, textFrom } from "../server/script.mjs";
import { serve } from "../server/wire.mjs";
import { ANSWER, range, taskFor } from "../workload.mjs";
import { inputPath, lineOf, outputPath, reportOf } from "./workload.mjs";

const [workload, count] = [process.argv[2], Number(process.argv[3])];
const partsRead = new Set();
let requests = 0;

const call = (name, part, input) => ({ id: `call_${name}_${part}`, name, input });
const reading = (part, path = inputPath(part)) => call("read_file", part, { path });
const delegating = (part, more) => call("delegate_task", part, { task: taskFor(part), ...more });

/** The calls that the main agent's first reply has for each part. */
const CALLS = {
  background: (part) => delegating(part),
  foreground: (part) => delegating(part, { background: false }),
  "own-paths": (part) => delegating(part, { paths: [outputPath(part)] }),
  "same-paths": (part) => delegating(part, { paths: ["out"] }),
  commands: (part) => delegating(part, { background: false }),
  reads: (part) => reading(part),
  "writes-and-reads": (part) => [
    call("create_file", part, { path: outputPath(part), content: `${lineOf(part)}\n` }),
    reading(part, outputPath(part)),
  ],
};

const subAgentCall = (part) =>
  workload === "commands" ? call("run_command", part, { command: `cat ${inputPath(part)}` }) : reading(part);

serve(({ body: { messages } }) => {
  requests++;
  const { agent, step } = identify(messages);
  if (agent === undefined) throw new Error("This request is not part of the workload");
  if (agent !== MAIN && step === 0) return calling([subAgentCall(agent)]);
  if (step === 0 && count > 0) return calling(range(count).flatMap(CALLS[workload]));

  const reads = messages.filter(({ tool_call_id: id }) => /^call_(read_file|run_command)/.test(id));
  const results = textFrom("tool", reads);
  for (const [, part] of results.matchAll(/text of part (\d+)\./g)) partsRead.add(part);
  if (agent === MAIN) return saying([ANSWER]);
  return saying([results.includes(lineOf(agent)) ? reportOf(agent, step) : "The file is missing."]);
});

process.on("message", () => process.send({ requests, partsRead: partsRead.size }));
