// The public account of a session and its agents.

import { formatLocalTime, headOf, oneLine } from "../../text/index.ts";
import { wakes } from "../conversation.ts";
import type { SessionReport } from "../events.ts";
import type { Status } from "../status.ts";
import type { Usage } from "../usage.ts";
import { type Agent, type FleetState, liveAgents, mainOf, type Run, runOf, subagentsOf } from "./fleet.ts";
import { finishedOf, mapOf, mapsOf, type Projection, projectionOf } from "./maps.ts";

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
  /** The files that it changed, with tools or commands, relative to the workspace. */
  files: string[];
  /** Only where there are any: the files that changed while its commands overlapped with others, so that it may be their author. */
  uncertainFiles?: string[];
  /** Only of a run that used the web: the pages that it read, and the links in its result that it never saw. */
  sources?: { read: string[]; unseen: string[] };
  /** Only of a run that was given one. `passed` is null until it has been run. A `caveat` says why it may not have tested the agent's code. */
  check?: { command: string; passed: boolean | null; caveat?: string };
  /** Only of a remote run: the worker that has it, or had it last. */
  worker?: string;
  steps: number;
  usage: Usage;
}

export interface MapReport {
  ref: string;
  id: string;
  /** The kind of its items. */
  agent: string;
  description: string;
  model: string;
  /** It is `completed` only if every item is. */
  status: Status;
  reason: string | null;
  total: number;
  completed: number;
  failed: number;
  incomplete: number;
  stopped: number;
  /** The items that have not finished. */
  pending: number;
  /** The file that has its rows. */
  output: string | null;
  usage: Usage;
  /** What the whole map will cost, and how long the rest will take, if it goes on as it began. */
  projection: Projection | null;
}

export interface SessionResult {
  type: "result";
  /** How the main agent's latest turn went. It is `waiting` when it waits on a paused agent. */
  status: Status;
  reason: string | null;
  sessionId: string;
  text: string;
  usage: Usage;
  /** A map's items are not among them. */
  agents: AgentReport[];
  maps: MapReport[];
}

export function reportAgent(agent: Agent, run: Run = runOf(agent)): AgentReport {
  const { description, model, status, result, files, steps, usage } = run;
  const { ref, id, kind } = agent;
  const { passed = null, caveat } = checksOf(run).at(-1) ?? {};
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
    ...(run.uncertainFiles && { uncertainFiles: [...run.uncertainFiles] }),
    ...(run.citations && { sources: { read: pagesOf(run), unseen: [...run.citations.unseen] } }),
    ...(run.check && { check: { command: run.check.command, passed, ...(caveat && { caveat }) } }),
    ...(run.worker && { worker: run.worker }),
    steps,
    usage,
  };
}

const pagesOf = ({ sources }: Run): string[] => sources.flatMap(({ kind, name }) => (kind === "page" ? name : []));

export function reportMap(agent: Agent): MapReport {
  const [map, run] = [mapOf(agent), runOf(agent)];
  const { ref, id, kind, usage } = agent;
  const { description, model, status } = run;
  const { total } = map.spec;
  return {
    ref,
    id,
    agent: kind,
    description,
    model,
    status,
    reason: reasonOf(run),
    total,
    ...map.counts,
    pending: total - finishedOf(map),
    output: map.output?.path ?? null,
    usage,
    projection: projectionOf(agent) ?? null,
  };
}

export function reportSession(state: FleetState): SessionResult {
  const turn = mainOf(state).runs.at(-1);
  return {
    type: "result",
    status: turn?.status ?? "completed",
    reason: turn ? reasonOf(turn) : null,
    sessionId: state.sessionId,
    text: turn?.result ?? "",
    usage: state.usage,
    agents: subagentsOf(state).flatMap((agent) => (agent.map ? [] : reportAgent(agent))),
    maps: mapsOf(state).map(reportMap),
  };
}

export function reasonOf(run: Run): string | null {
  if (run.status === "paused") return run.reason ?? "paused by the user";
  const { text, until, isOutage } = run.waiting ?? {};
  if (text)
    return `waiting for ${text}${until ? `, ${isOutage ? "at most " : ""}until ${formatLocalTime(until).slice(11)}` : ""}`;
  return run.reason ?? (run.status === "queued" ? "waiting for a slot" : null);
}

/** Names an agent in a sentence: `a2 (explore: Map the routes)`. */
export function labelOf(agent: Agent, longestDescription = 60): string {
  const run = agent.runs.at(-1);
  if (!run?.parent) return "the main agent";
  return `${agent.ref} (${agent.name ? `${agent.name}, ` : ""}${agent.map ? "map" : agent.kind}: ${oneLine(run.description, longestDescription)})`;
}

const MAX_COMMANDS = 50;

/** The session's latest, as evidence for the one that it works for. */
export const commandsIn = ({ jobs }: FleetState): SessionReport["commands"] =>
  Object.values(jobs)
    .filter(({ isHook }) => !isHook)
    .slice(-MAX_COMMANDS)
    .map(({ command, background, sandboxed, end }) => ({ command: headOf(command, 200), background, sandboxed, end }));

export const checksOf = ({ verdicts }: Run): Run["verdicts"] => verdicts.filter(({ by }) => by === "check");

/** The main agent's last turn, if nothing is left to do in the session. To be asked between commits only. */
export function finalTurnOf(state: FleetState): Run | undefined {
  const { runs, inbox } = mainOf(state);
  const turn = runs.at(-1);
  // A turn that could not go on leaves its inbox unread.
  const isDue = inbox.some(wakes) && turn?.status !== "failed" && turn?.status !== "incomplete";
  return isDue || liveAgents(state).length > 0 ? undefined : turn;
}

/** A person has pressed Esc, and may be about to say what they want instead. */
export const isInterrupted = ({ status, halted }: Run): boolean => status === "stopped" && !halted;
