import * as z from "zod";
import { describeJobState } from "../../display/index.ts";
import type { Job } from "../../protocol/index.ts";
import { oneLine } from "../../text/index.ts";
import { defineTool, type InputSchema, type Tool } from "../loop/index.ts";
import { HOST_REFUSED } from "../policy/index.ts";
import { commandText, flag, seconds } from "./arguments.ts";
import type { ToolServices } from "./services.ts";

const DEFAULT_TIMEOUT_SECONDS = 120;

const plain = z.strictObject({
  command: commandText.refine((text) => text.trim() !== "", "must be a command"),
  timeout_seconds: seconds.optional().describe(`Default ${DEFAULT_TIMEOUT_SECONDS}`),
  background: flag.optional().describe("Return a job id at once, for shell_job"),
});
const withWayOut = plain.extend({
  unsandboxed: flag.optional().describe("Only if a sandbox blocks it; asks the user"),
});

const inputFor = (hasSandbox: boolean): InputSchema<z.output<typeof withWayOut>> => (hasSandbox ? withWayOut : plain);

export const runCommand = ({ jobs, hasSandbox }: ToolServices): Tool =>
  defineTool({
    name: "run_command",
    description:
      "Run a bash command in the workspace, with no input. Prefer the file tools for reading, searching and editing.",
    runsCommands: true,
    input: inputFor(hasSandbox),
    plan({ command, timeout_seconds, background = false, unsandboxed }, { agent, signal, room, stream }) {
      const timeoutMs = 1000 * (timeout_seconds || (background ? 0 : DEFAULT_TIMEOUT_SECONDS));
      return {
        label: command,
        effects: { command, unsandboxed, background, repeatable: false },
        preview: () => command,
        async run(_approved, sandboxPolicy) {
          const request = { agent: agent.id, command, background, timeoutMs, sandboxPolicy };
          if (background) {
            const { id } = await jobs.start(request, signal);
            const where = sandboxPolicy ? " in the sandbox, where nothing else can reach its ports" : "";
            return { text: `Started job ${id}${where}. shell_job shows its output.`, fingerprintText: "started" };
          }
          const { id, end } = await jobs.run({ ...request, onOutput: stream }, signal);
          const job = { end, sandboxed: sandboxPolicy && (true as const) };
          const output = jobs.read(id, agent.id, room);
          const text =
            `${output}\n[${describeJobState(job)}]${sandboxAdvice(job, output, sandboxPolicy?.claimed)}`.trimStart();
          return { ok: end.exitCode === 0, text, fitted: true, fingerprintText: text.replace(/^\[Cut.*/, "") };
        },
      };
    },
  });

const SIGNS =
  /read-only file|permission denied|not permitted|resource busy|unreachable|resolve|resolution|connect|network|fetch failed|bwrap:|\bE(ROFS|ACCES|PERM|BUSY|AI_AGAIN|NOTFOUND|CONNREFUSED|NETUNREACH)\b/i;
/** A pipe or a later command may have hidden the exit code. */
const SURE_SIGNS = /read-only file system|network is unreachable|could not resolve host|\bE(ROFS|AI_AGAIN)\b/i;

const READ_ONLY = /read-only file system|resource busy|not permitted|\bE(ROFS|BUSY|PERM)\b/i;

const ADVICE =
  "\n[The sandbox may be the cause. It passes only proxied HTTP(S), hides secrets, and allows writes only to $TMPDIR and your part of the workspace, not .git. If so, pass unsandboxed: true (asks the user), never for a claim.]";

/** Tells a model when the sandbox may be why its command failed. */
export function sandboxAdvice(
  { sandboxed, end }: Pick<Job, "sandboxed" | "end">,
  output: string,
  claimed: readonly string[] = [],
): string {
  const hasFailed = Boolean(end?.exitCode || end?.failedParts);
  const isSuspect = hasFailed ? SIGNS.test(output) || output.trim() === "" : SURE_SIGNS.test(output);
  // A refused host has its own note, and leaving the sandbox is no way around the refusal.
  if (!sandboxed || !isSuspect || output.includes(`[${HOST_REFUSED}`)) return "";
  const isAboutClaim = output.split("\n").some((line) => READ_ONLY.test(line) && !/\.git\b/.test(line));
  if (claimed.length === 0 || !isAboutClaim) return ADVICE;
  return `\n[Other agents have claimed ${oneLine(claimed.join(", "), 200)}, so the sandbox keeps that read-only, with the folder around a new file. Leave it to them, or wait until they end.]`;
}
