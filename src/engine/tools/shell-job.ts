import * as z from "zod";
import { describeJobState } from "../../display/index.ts";
import { isSteer, refusal } from "../../protocol/index.ts";
import { oneLine } from "../../text/index.ts";
import { defineTool, type Tool } from "../loop/index.ts";
import { flag, seconds, words } from "./arguments.ts";
import { sandboxAdvice } from "./run-command.ts";
import type { ToolServices } from "./services.ts";

export const shellJob = ({ jobs }: ToolServices): Tool =>
  defineTool({
    name: "shell_job",
    description: "Show the new output and the state of a background command, or stop it.",
    input: z.strictObject({
      id: words,
      stop: flag.optional(),
      wait_seconds: seconds.optional().describe("Wait so long for its end"),
    }),
    plan: ({ id, stop, wait_seconds: waitSeconds }, { agent, state, room, run }) => ({
      label: id,
      effects: { repeatable: true },
      async run() {
        const job = state.jobs[id.trim().toLowerCase()];
        if (!job?.background) {
          const known = Object.values(state.jobs).flatMap((each) => (each.background ? each.id : []));
          throw refusal(
            `There is no background job "${oneLine(id, 40)}". Known: ${known.slice(-20).join(", ") || "none"}.`,
          );
        }
        if (stop) await jobs.stop(job.id, `stopped by ${agent.ref}`);
        if (waitSeconds)
          await run.until(() => job.end !== undefined || agent.inbox.some(isSteer), {
            deadline: Date.now() + 1000 * waitSeconds,
          });
        const output = jobs.read(job.id, agent.id, room) || "(no new output)";
        return {
          text: `${output}\n[${job.id}: ${describeJobState(job)}]${sandboxAdvice(job, output)}`,
          fitted: true,
        };
      },
    }),
  });
