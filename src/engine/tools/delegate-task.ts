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
import { defineTool, type Tool } from "../agent/index.ts";
import type { Workspace } from "../workspace/index.ts";
import { flag, listOf, path, wholeNumber, words } from "./arguments.ts";

const MOST_PATHS = 100;

export const delegateTask = ({ places }: Workspace): Tool =>
  defineTool({
    name: "delegate_task",
    description:
      "Start a sub-agent. It sees only task and context. By default this returns at once, and the result comes to you by itself when it ends.",
    input: z.strictObject({
      task: words.describe("The whole brief"),
      description: z.string().optional().describe("A label of a few words"),
      context: z.string().optional().describe("What it needs to know"),
      agent: z.string().optional().describe("Its kind; default general-purpose"),
      name: z.string().optional().describe("One word, usable as its id"),
      background: flag.optional().describe("false waits for the result; such calls in one reply run in parallel"),
      model: z.string().optional().describe("large, medium, small or provider/id"),
      resume: z.string().optional().describe("An ended agent's id: it takes the task with its conversation intact"),
      paths: listOf(path, MOST_PATHS)
        .optional()
        .describe("Folders, files or globs: it may write only there, and nobody else may"),
      max_steps: wholeNumber(1).optional(),
      max_tokens: wholeNumber(1).optional().describe("Its budget, input plus output"),
      depth: z.enum(RESEARCH_DEPTHS).optional().describe("For research"),
    }),
    plan({ background = true, max_steps: maxSteps, max_tokens: maxTokens, ...rest }, { fleet, room, conclude }) {
      const delegation: Delegation = { ...rest, maxSteps, maxTokens };
      const scope = (rest.paths ?? []).map((entry) => places.scopeEntry(entry).base);
      return {
        label: rest.description || rest.task,
        effects: {
          fleet: background ? "returns" : "waits",
          delegates: { kind: fleet.kindOf(delegation), scope },
          repeatable: true,
        },
        preview() {
          fleet.vet(delegation);
          return [rest.task, rest.context, rest.paths?.length && `It may write to: ${rest.paths.join(", ")}`]
            .filter(Boolean)
            .join("\n\n");
        },
        async run(approved) {
          const { agent, run } = fleet.delegate(delegation, { background, approved });
          if (background) return { text: receiptFor(agent, run), essence: "started" };
          await fleet.awaitRun(agent, run);
          const { text, letters } = fleet.collect([agent], room, run);
          if (!text)
            return {
              text: hasEnded(run.status) ? `${agent.ref}: ${run.status}. Its result follows.` : receiptFor(agent, run),
            };
          const ok = run.status === "completed";
          return conclude({ ok, text, letters, fitted: true, essence: run.result ?? "" });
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
