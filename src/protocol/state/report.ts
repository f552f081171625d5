// The public account of a session and its agents.
import type { Status } from "../events.ts";
import { formatLocalTime, oneLine } from "../text.ts";
import type { Usage } from "../usage.ts";
import { type Agent, type FleetState, type Job, mainOf, type Run, runOf, subagentsOf } from "./fleet.ts";

export interface AgentReport {
  ref: string;
  id: string;
  /** Its kind, such as `explore`. */
  agent: string;
  description: string;
  model: string;
  status: Status;
  reason: string | null;
  result: string | null;
  /** The files that it changed with the file tools, relative to the workspace. */
  files: string[];
  /** Only of a run that used the web: the pages that it read, and the links in its result that it never saw. */
  sources?: { read: string[]; unseen: string[] };
  /** Only of a run that was given one. `passed` is null until it has been run. */
  check?: { command: string; passed: boolean | null };
  steps: number;
  usage: Usage;
}

export interface SessionResult {
  type: "result";
  /** How the main agent's latest turn went. It is `waiting` when it waits on a paused agent. */
  status: Status;
  reason: string | null;
  sessionId: string;
  text: string;
  usage: Usage;
  agents: AgentReport[];
}

export function reportAgent(agent: Agent, run: Run = runOf(agent)): AgentReport {
  const { description, model, status, result, files, steps, usage } = run;
  const { ref, id, kind } = agent;
  return {
    ref,
    id,
    agent: kind,
    description,
    model,
    status,
    reason: reasonOf(run),
    result,
    files: [...files],
    ...(run.citations && { sources: { read: pagesOf(run), unseen: [...run.citations.unseen] } }),
    ...(run.check && { check: { command: run.check.command, passed: checksOf(run).at(-1)?.passed ?? null } }),
    steps,
    usage,
  };
}

const pagesOf = ({ sources }: Run): string[] => sources.flatMap(({ kind, name }) => (kind === "page" ? name : []));

export function reportSession(state: FleetState): SessionResult {
  const turn = mainOf(state).runs.at(-1);
  return {
    type: "result",
    status: turn?.status ?? "completed",
    reason: turn ? reasonOf(turn) : null,
    sessionId: state.sessionId,
    text: turn?.result ?? "",
    usage: state.usage,
    agents: subagentsOf(state).map((agent) => reportAgent(agent)),
  };
}

export function reasonOf(run: Run): string | null {
  if (run.status === "paused") return "paused by the user";
  const { text, until, isOutage } = run.waiting ?? {};
  if (text)
    return `waiting for ${text}${until ? `, ${isOutage ? "at most " : ""}until ${formatLocalTime(until).slice(11)}` : ""}`;
  return run.reason ?? (run.status === "queued" ? "waiting for a slot" : null);
}

/** Names an agent in a sentence: `a2 (explore: Map the routes)`. */
export function labelOf(agent: Agent, longestDescription = 60): string {
  const run = agent.runs.at(-1);
  if (!run?.parent) return "the main agent";
  return `${agent.ref} (${agent.name ? `${agent.name}, ` : ""}${agent.kind}: ${oneLine(run.description, longestDescription)})`;
}

/** An agent and how it stands, in a line. */
export function describeAgent(agent: Agent): string {
  const run = runOf(agent);
  const detail = reasonOf(run) ?? (run.status === "running" ? run.activity : "");
  return `${labelOf(agent)} ${run.status}${detail ? `: ${oneLine(detail, 300)}` : ""}`;
}

export function describeJobState({ end, sandboxed }: Pick<Job, "end" | "sandboxed">): string {
  const state = end ? (end.reason ?? `exit code ${end.exitCode}`) : "running";
  return sandboxed ? `${state}, in the sandbox` : state;
}

const checksOf = ({ verdicts }: Run): Run["verdicts"] => verdicts.filter(({ by }) => by === "check");

/** As in `passed (exit code 0), at try 2`. */
export function describeCheck(run: Run): string {
  const checks = checksOf(run);
  const last = checks.at(-1);
  if (!last) return "not run";
  return `${last.passed ? "passed" : "failed"} (${last.outcome})${checks.length > 1 ? `, at try ${checks.length}` : ""}`;
}

/** Where the changes of an isolated run are. */
export function describeWorktree(agent: Agent, run: Run): string | undefined {
  const { names, folder } = run.leftOut ?? {};
  if (run.isMerged)
    return `merged into the workspace${names ? `, but for ignored files, which are in ${folder}: ${oneLine(names.join(", "), 300)}` : ""}`;
  return run.isolated && agent.worktree ? `not merged; its changes are only in ${agent.worktree.root}` : undefined;
}
