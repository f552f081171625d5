// A result as its parent reads it. Only the quoted lines are the agent's; the rest is what the runtime saw.

import {
  type Agent,
  agentOf,
  type FleetState,
  isLive,
  type Job,
  type ResultId,
  type Run,
  refusal,
  runOf,
  runOfResult,
  type Source,
} from "../protocol/index.ts";
import { counted, formatCount, formatDuration, headWithin, oneLine, quote, weightOf } from "../text/index.ts";
import { describeAgent, describeCheck, describeJobState, describeWorktree, formatUsage } from "./describe.ts";
import { type RoomNeeded, shareRoom } from "./room.ts";

const MAX_FILES = 30;
const MAX_COMMANDS = 10;
const MAX_SOURCES = 20;
const MAX_STEERS = 5;

function resultText(state: FleetState, id: ResultId): string {
  const { result } = runOfResult(state, id);
  return result ? quote(result) : "";
}

export const roomForResult = (state: FleetState, id: ResultId): RoomNeeded => ({
  frame: weightOf(renderResult(state, id, 0)),
  length: weightOf(resultText(state, id)),
});

/** As many as fit the room, in order, and at least one. */
export function renderResults(state: FleetState, ids: readonly ResultId[], room: number): string[] {
  const { taken, share } = shareRoom(ids, (id) => () => roomForResult(state, id), room, 1);
  return taken.map((id) => renderResult(state, id, share));
}

/** A part of the agent's latest result. `offset` is in characters. */
export function resultPage(agent: Agent, offset: number, room: number): string {
  const { result } = runOf(agent);
  if (!result) return `${describeAgent(agent)}. It has no result${isLive(agent) ? " yet" : ""}.`;
  if (offset >= result.length) throw refusal(`The result of ${agent.ref} has only ${result.length} characters.`);
  const page = headWithin(result.slice(offset), room);
  const end = offset + page.length;
  const more =
    end < result.length ? `\n[Characters ${offset}-${end} of ${result.length}. The rest starts at offset ${end}.]` : "";
  return `${describeAgent(agent)}\n${quote(page)}${more}`;
}

export function renderResult(state: FleetState, id: ResultId, room: number): string {
  const [agent, run] = [agentOf(state, id.from), runOfResult(state, id)];
  const text = resultText(state, id);
  const shown = headWithin(text, room);
  const resumed = run === runOf(agent) ? "" : " (it has since been resumed)";
  const lines = [
    `[Flotilla] Result of ${agent.ref} (${agent.kind}: ${inLine(run.description, 80)}): ${run.status}${resumed}`,
    run.reason && `Reason: ${inLine(run.reason, 700)}`,
    run.outage &&
      "That is no fault of its task. Its work is kept, and a resume goes on with it once the model is back.",
    run.warning && `Warning: ${run.warning}`,
    shown,
    shown !== text && `[Cut. read_agent pages through all ${formatCount(run.result?.length ?? 0)} characters.]`,
    ...evidenceOf(state, agent, run),
    `agent id: ${agent.id} (pass as resume)`,
  ];
  return lines.filter(Boolean).join("\n");
}

/** File names, commands and error messages are foreign text too. */
const inLine = (text: string, length: number): string => quote(oneLine(text, length)).slice(2);

function evidenceOf(state: FleetState, agent: Agent, run: Run): string[] {
  const jobs = run.commands ?? run.jobs.flatMap((id) => state.jobs[id] ?? []);
  // The command of a stopped agent takes a moment longer than the agent to end.
  const stateOf = (job: Pick<Job, "end" | "background">) =>
    job.end || job.background ? describeJobState(job) : "stopped with its agent";
  const file = (name: string) => inLine(name, 200);
  const { sources, citations } = run;
  const listed = (links: readonly string[] = []) => latest(links, MAX_SOURCES, (link) => inLine(link, 300)).join(" ");
  const read = (kind: Source["kind"]) => listed(sources.flatMap((source) => (source.kind === kind ? source.name : [])));
  const optional = {
    Check: run.check && `${inLine(run.check.command, 100)} ${describeCheck(run)}`,
    Worktree: describeWorktree(agent, run),
    "Dependencies need installing": run.whyInstall && inLine(run.whyInstall, 500),
    "Its changes": run.isUndone && "were undone by the user",
    "Pages read": read("page") || (citations ? "none" : ""),
    "Cited, but never seen, so perhaps invented": listed(citations?.unseen),
    "Cited, but seen only as a link": listed(citations?.unopened),
    "Files read on GitHub": read("file"),
    "Files changed by its sub-agents": latest(run.filesBelow, MAX_FILES, file).join(", "),
    "Commands run": latest(jobs, MAX_COMMANDS, (job) => `${inLine(job.command, 100)} (${stateOf(job)})`).join("; "),
    "Steers that came too late": latest(run.lateSteers, MAX_STEERS, (steer) => inLine(steer, 200)).join("; "),
    "Results that it never read": run.unread.map((id) => agentOf(state, id).ref).join(", "),
  };
  return [
    `Files changed: ${latest(run.files, MAX_FILES, file).join(", ") || "none"}`,
    ...Object.entries(optional).flatMap(([title, items]) => (items ? `${title}: ${items}` : [])),
    `Used: ${counted(run.steps, "step")}, ${formatUsage(run.usage)}, ${formatDuration(run.activeMs)}`,
  ];
}

function latest<Item>(items: readonly Item[], most: number, show: (item: Item) => string): string[] {
  return [...items.slice(-most).map(show), ...(items.length > most ? [`and ${items.length - most} more`] : [])];
}
