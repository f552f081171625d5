import * as z from "zod";
import { describeJobState, formatDuration } from "../../protocol/index.ts";
import { defineTool, type Tool } from "../agent/index.ts";
import type { Workspace } from "../workspace/index.ts";
import { flag, seconds } from "./arguments.ts";

const DEFAULT_TIMEOUT_SECONDS = 120;
/** Linux takes no argument longer than 128 KB. */
const LONGEST_COMMAND = 100_000;

export const runCommand = ({ jobs }: Workspace): Tool =>
  defineTool({
    name: "run_command",
    description:
      "Run a bash command in the workspace, with no input. Prefer the file tools for reading, searching and editing.",
    input: z.strictObject({
      command: z
        .string()
        .refine((text) => text.trim() !== "" && !text.includes("\0"), "must be a command")
        .refine(
          (text) => Buffer.byteLength(text) <= LONGEST_COMMAND,
          "must be at most 100 KB; put a long script in a file",
        ),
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
          const { id, ended } = await jobs.start({
            agent: agent.id,
            command,
            background,
            onOutput: background ? undefined : stream,
          });
          const timer = timeoutMs
            ? setTimeout(() => jobs.stop(id, `timed out after ${formatDuration(timeoutMs)}`), timeoutMs).unref()
            : undefined;
          if (background) return { text: `Started job ${id}. shell_job shows its output.`, essence: "started" };

          const stop = () => jobs.stop(id, "stopped with its agent");
          signal.addEventListener("abort", stop);
          if (signal.aborted) void stop();
          const end = await ended.finally(() => {
            clearTimeout(timer);
            signal.removeEventListener("abort", stop);
          });
          const text = `${jobs.read(id, agent.id, room)}\n[${describeJobState({ end })}]`.trimStart();
          return { ok: end.exitCode === 0, text, fitted: true, essence: text.replace(/^\[Cut.*/, "") };
        },
      };
    },
  });
