// Agents, jobs and checks in a few words.
import {
  type Agent,
  checksOf,
  type FleetState,
  type Job,
  labelOf,
  type Run,
  reasonOf,
  runOf,
  tokensOf,
  type Usage,
} from "../protocol/index.ts";
import { counted, formatUsd, oneLine, quoteInline } from "../text/index.ts";
import { describeCounts } from "./maps.ts";
import { mapReasonOf, placeAfter, workerOf } from "./workers.ts";

export const formatUsage = (usage: Usage): string =>
  counted(tokensOf(usage), "token") + (usage.costUsd === null ? "" : `, ${formatUsd(usage.costUsd)}`);

/** An agent and how it stands, in a line. */
export const describeAgent = (agent: Agent): string => describeAgentIn(undefined, agent);

/** With the state, it also says how many workers a map has. */
export function describeAgentIn(state: FleetState | undefined, agent: Agent): string {
  const run = runOf(agent);
  const doing = (agent.map ? mapReasonOf(agent) : reasonOf(run)) ?? (run.status === "running" ? run.activity : "");
  const detail = agent.map ? [describeCounts(agent, state), doing].filter(Boolean).join("; ") : doing;
  const place = state ? placeAfter(state, agent) : workerOf(run) && ` on ${workerOf(run)}`;
  return `${labelOf(agent)} ${run.status}${place}${detail ? `: ${oneLine(detail, 300)}` : ""}`;
}

export function describeJobState({ end, sandboxed }: Pick<Job, "end" | "sandboxed">): string {
  const state = end ? (end.reason ?? `exit code ${end.exitCode}`) : "running";
  const failed = (end?.failedParts ?? []).map(
    ({ command, exitCode }) => `\`${quoteInline(command)}\` failed with exit code ${exitCode}`,
  );
  const hidden = failed.length > 0 ? `, but in a pipeline ${failed.join(", and ")}` : "";
  return `${state}${sandboxed ? ", in the sandbox" : ""}${hidden}`;
}

/** As in `passed (exit code 0), at try 2`. */
export function describeCheck(run: Run): string {
  const checks = checksOf(run);
  const last = checks.at(-1);
  if (!last) return "not run";
  return `${last.passed ? "passed" : "failed"} (${last.outcome})${checks.length > 1 ? `, at try ${checks.length}` : ""}`;
}

/** Where the changes of an isolated run are. */
export function describeWorktree(agent: Agent, run: Run): string | undefined {
  const { names = [], dropped = [], folder } = run.leftOut ?? {};
  const list = (paths: string[]) => oneLine(paths.join(", "), 300);
  const kept = names.length > 0 ? `, but for ignored files, which are in ${folder}: ${list(names)}` : "";
  const deleted = dropped.length > 0 ? `; ignored output that was too large to keep is deleted: ${list(dropped)}` : "";
  if (run.isMerged) return `merged into the workspace${kept}${deleted}`;
  return run.isolated && agent.worktree ? `not merged; its changes are in ${agent.worktree.root}` : undefined;
}

/** Their refs, or only how many they are. */
export const namesOf = (agents: readonly Agent[]): string =>
  agents.length > 4 ? counted(agents.length, "agent") : agents.map(({ ref }) => ref).join(", ");
