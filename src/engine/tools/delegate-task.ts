import * as z from "zod";
import {
  type Agent,
  type Delegation,
  hasEnded,
  labelOf,
  RESEARCH_DEPTHS,
  type Run,
  reasonOf,
} from "../../protocol/index.ts";
import { kindOf } from "../agents/index.ts";
import {
  awaitEarlierStarts,
  awaitRun,
  checkRemote,
  checkSubagent,
  collectResults,
  compileSchema,
  spawnOf,
  startSubagent,
} from "../fleet/index.ts";
import { defineTool, type Tool } from "../loop/index.ts";
import { commandText, flag, jsonObject, listOf, path, remoteArgument, wholeNumber, words } from "./arguments.ts";
import type { ToolServices } from "./services.ts";

const LONGEST_LIST = 100;

export const delegateTask = ({ pathsOf, fleet, hasWorkers }: ToolServices): Tool =>
  defineTool({
    name: "delegate_task",
    description:
      "Start a sub-agent. It sees only task and context. By default this returns at once, and the result comes to you by itself when it ends.",
    input: z.strictObject({
      task: words.describe("The whole brief"),
      // llama.cpp's grammar takes optional arguments only in this order, so the usual ones come first.
      description: z.string().optional().describe("A label of a few words"),
      agent: z.string().optional().describe("Its kind; default general-purpose"),
      background: flag.optional().describe("false waits for the result; such calls in one reply run in parallel"),
      context: z.string().optional().describe("What it needs to know"),
      name: z.string().optional().describe("One word, usable as its id"),
      model: z.string().optional().describe("large, medium, small or provider/id"),
      resume: z.string().optional().describe("An ended agent's id: it takes the task with its conversation intact"),
      paths: listOf(path, LONGEST_LIST)
        .optional()
        .describe("Folders, files or globs: it may write only there, and nobody else may"),
      max_steps: wholeNumber(1).optional(),
      max_tokens: wholeNumber(1).optional().describe("Its budget, input plus output"),
      depth: z.enum(RESEARCH_DEPTHS).optional().describe("For research"),
      after: listOf(words, LONGEST_LIST)
        .optional()
        .describe("Ids or names of agents that must complete first; it gets their results"),
      isolation: z.enum(["worktree"]).optional().describe("Work in a git worktree, merged back when it completes"),
      check: commandText.optional().describe("A command that must pass for it to complete, such as npm test"),
      output_schema: jsonObject.optional().describe("A JSON Schema, as JSON text, that its result must fit"),
      ...remoteArgument(hasWorkers),
    }),
    plan({ background = true, max_steps: maxSteps, max_tokens: maxTokens, output_schema, ...rest }, context) {
      const { room, conclude } = context;
      const delegation: Delegation = { ...rest, maxSteps, maxTokens, outputSchema: output_schema };
      const scope = (rest.paths ?? []).map((entry) => pathsOf(context.agent.id).scopeEntry(entry).base);
      return {
        label: rest.description || rest.task,
        effects: {
          fleet: background ? "returns" : "waits",
          delegates: { kind: kindOf(fleet.services.agents, delegation), scope },
          repeatable: true,
        },
        check: rest.check?.trim() || undefined,
        async ready() {
          if (output_schema) await compileSchema(output_schema);
          if (rest.after) await awaitEarlierStarts(context);
          if (!spawnOf(context)) await checkRemote(fleet.services, context.agent, delegation);
        },
        preview() {
          checkSubagent(fleet, context, delegation);
          return [
            rest.task,
            rest.context,
            rest.paths?.length && `It may write to: ${rest.paths.join(", ")}`,
            rest.check && `Its check runs: ${rest.check}`,
          ]
            .filter(Boolean)
            .join("\n\n");
        },
        async run(approved) {
          const { agent, run } = startSubagent(fleet, context, delegation, { background, approved });
          if (background) return { text: receiptFor(agent, run), fingerprintText: "started" };
          await awaitRun(context.run, { agent, run });
          const { text, letters } = collectResults(context.run, [agent], room, run);
          if (!text)
            return {
              text: hasEnded(run.status) ? `${agent.ref}: ${run.status}. Its result follows.` : receiptFor(agent, run),
            };
          const ok = run.status === "completed";
          return conclude({ ok, text, letters, fitted: true, fingerprintText: run.result ?? "" });
        },
      };
    },
  });

function receiptFor(agent: Agent, run: Run): string {
  const state =
    run.status === "running" ? "is running" : `is ${run.status}${reasonOf(run) ? `: ${reasonOf(run)}` : ""}`;
  const warning = run.warning ? `\nWarning: ${run.warning}` : "";
  return `${labelOf(agent)} ${state}. Its result will come to you by itself.${warning}`;
}
