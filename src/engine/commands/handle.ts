// What each command does.

import { describeJobState } from "../../display/index.ts";
import { type Command, findAgent, mainOf, misuse, type Reply, refusal } from "../../protocol/index.ts";
import { checkRemote, compileSchema, continueWork, delegate, interruptMain } from "../fleet/index.ts";
import { checkDelegation } from "../tools/index.ts";
import type { CommandContext } from "./context.ts";
import { handleInput } from "./input.ts";
import { handleMapCommand } from "./maps.ts";
import { sendMessage, sendSteer } from "./messages.ts";
import { refreshFiles } from "./refresh.ts";
import { runForUser } from "./shell.ts";

const JOB_OUTPUT_SHOWN = 50_000;

/** `signal` is aborted when the session closes. */
export async function handle(
  services: CommandContext,
  command: Exclude<Command, { type: "computer" }>,
  signal: AbortSignal,
): Promise<Reply> {
  const { ledger } = services;
  if ("key" in command && command.key && ledger.state.received.includes(command.key))
    return command.type === "input" ? { text: "That had arrived already, and was not carried out again." } : {};
  switch (command.type) {
    case "input":
      return handleInput(services, command, signal);
    case "message":
      refreshFiles(services);
      await sendMessage(services, { text: command.text, key: command.key, images: command.images }, signal);
      return {};
    case "shell":
      return runForUser(services, command.command);
    case "continue":
      continueWork(services, command.retry);
      return {};
    case "interrupt":
      interruptMain(services);
      return {};
    case "delegate": {
      const delegation = checkDelegation(command.delegation);
      if (delegation.outputSchema) await compileSchema(delegation.outputSchema);
      await checkRemote(services, mainOf(ledger.state), delegation);
      return { started: delegate(services.fleet, delegation, "program") };
    }
    case "map":
    case "resume_map":
    case "rows":
    case "item":
      return handleMapCommand(services, command, signal);
    case "steer": {
      const { agent, text, key, images } = command;
      return { text: await sendSteer(services, findAgent(ledger.state, agent), { text, key, images }) };
    }
    case "answer":
      if (!Object.hasOwn(ledger.state.questions, command.question))
        throw refusal("That question has closed: it was answered elsewhere, timed out, or its agent ended.");
      if (!command.text.trim()) throw misuse("The answer is empty.");
      ledger.commit([{ type: "question_closed", question: command.question, answer: command.text }]);
      return {};
    case "terms":
      ledger.commit([
        { type: "choices_changed", choices: command.choices },
        { type: "rules_granted", rules: command.rules },
      ]);
      return {};
    case "decline":
      if (Object.hasOwn(ledger.state.questions, command.question) && ledger.broadcast.count("person") === 0)
        ledger.commit([{ type: "question_closed", question: command.question, answer: null }]);
      return {};
    case "settle": {
      const job = ledger.state.jobs[command.job ?? ""];
      if (!services.fleet.hasStarted) continueWork(services, false);
      services.fleet.start();
      await ledger.waiters.untilSettled(() => services.fleet.isQuiet && (!job || job.end !== undefined), signal);
      const output = job && services.workspaces.jobs.read(job.id, undefined, JOB_OUTPUT_SHOWN);
      return job ? { text: `${output}\n[${job.id}: ${describeJobState(job)}]`.trimStart() } : {};
    }
    case "output":
      if (!ledger.state.jobs[command.job]) throw refusal("There is no such job. /bg list shows them.");
      return { text: services.workspaces.jobs.peek(command.job, JOB_OUTPUT_SHOWN) };
    case "files":
      return { files: await services.workspaces.listFiles(signal) };
  }
}
