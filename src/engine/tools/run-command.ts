import * as z from "zod";
import { describeJobState } from "../../protocol/index.ts";
import { defineTool, type Tool } from "../agent/index.ts";
import type { Workspace } from "../workspace/index.ts";
import { commandText, flag, seconds } from "./arguments.ts";

const DEFAULT_TIMEOUT_SECONDS = 120;

export const runCommand = ({ jobs }: Workspace): Tool =>
  defineTool({
    name: "run_command",
    description:
      "Run a bash command in the workspace, with no input. Prefer the file tools for reading, searching and editing.",
    input: z.strictObject({
      command: commandText.refine((text) => text.trim() !== "", "must be a command"),
      timeout_seconds: seconds.optional().describe(`Default ${DEFAULT_TIMEOUT_SECONDS}`),
      background: flag.optional().describe("Return a job id at once, for shell_job"),
    }),
    plan({ command, timeout_seconds, background = false }, { agent, signal, room, stream }) {
      const timeoutMs = 1000 * (timeout_seconds || (background ? 0 : DEFAULT_TIMEOUT_SECONDS));
      return {
        label: command,
        effects: { command, repeatable: false },
        preview: () => command,
        async run() {
          const request = { agent: agent.id, command, background, timeoutMs };
          if (background)
            return {
              text: `Started job ${(await jobs.start(request)).id}. shell_job shows its output.`,
              essence: "started",
            };
          const { id, end } = await jobs.run({ ...request, onOutput: stream }, signal);
          const text = `${jobs.read(id, agent.id, room)}\n[${describeJobState({ end })}]`.trimStart();
          return { ok: end.exitCode === 0, text, fitted: true, essence: text.replace(/^\[Cut.*/, "") };
        },
      };
    },
  });
