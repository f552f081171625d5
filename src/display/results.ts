// A result as its parent reads it. Only the quoted lines are the agent's; the rest is what the runtime saw.

import {
  type Agent,
  agentOf,
  type FleetState,
  failuresOf,
  finishedOf,
  isLive,
  type Job,
  mapOf,
  type ResultId,
  type Run,
  refusal,
  runOf,
  runOfResult,
  type Source,
} from "../protocol/index.ts";
import { counted, formatCount, formatDuration, headWithin, quote, quoteInline, weightOf } from "../text/index.ts";
import { describeAgent, describeCheck, describeJobState, describeWorktree, formatUsage } from "./describe.ts";
import { describeCounts, describeProjection } from "./maps.ts";
import { type RoomNeeded, shareRoom } from "./room.ts";

const MAX_FILES = 30;
const MAX_COMMANDS = 10;
const MAX_SOURCES = 20;
const MAX_STEERS = 5;
const MAX_FAILED_COMMANDS = 40;

const EARLIER = "Earlier in the run it wrote this, which is longer than its last reply:";

function resultText(state: FleetState, id: ResultId): string {
  const { result, earlierReport } = runOfResult(state, id);
  return [result && quote(result), earlierReport && `${EARLIER}\n${quote(earlierReport)}`].filter(Boolean).join("\n");
}

const wholeReport = ({ result, earlierReport }: Run): string =>
  [result, earlierReport && `${EARLIER}\n${earlierReport}`].filter(Boolean).join("\n\n");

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
  const result = wholeReport(runOf(agent));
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
  if (agent.map) return renderMapResult(agent, run, shown === text ? text : shown.replace(/\n?.*$/, ""));
  // The lines of a conflict follow the reason.
  const [reason = "", conflict] = agent.worktree?.conflicts ? (run.reason?.split(/\n(.*)/s) ?? []) : [run.reason ?? ""];
  const resumed = run === runOf(agent) ? "" : " (it has since been resumed)";
  const lines = [
    `[Flotilla] Result of ${agent.ref} (${agent.kind}: ${quoteInline(run.description, 80)}): ${run.status}${resumed}`,
    run.reason && `Reason: ${quoteInline(reason, 700)}`,
    conflict && quote(conflict),
    run.outage &&
      "That is no fault of its task. Its work is kept, and a resume goes on with it once the model is back.",
    run.warning && `Warning: ${run.warning}`,
    shown,
    shown !== text && `[Cut. read_agent pages through all ${formatCount(wholeReport(run).length)} characters.]`,
    ...evidenceOf(state, agent, run),
    `agent id: ${agent.id} (pass as resume)`,
  ];
  return lines.filter(Boolean).join("\n");
}

/** `rows` are the whole lines that fit. */
function renderMapResult(agent: Agent, run: Run, rows: string): string {
  const map = mapOf(agent);
  const shown = rows ? rows.split("\n").length : 0;
  const files = latest(run.filesBelow, MAX_FILES, (name) => quoteInline(name, 200)).join(", ");
  const lines = [
    `[Flotilla] Result of ${agent.ref} (map of ${agent.kind}: ${quoteInline(run.description, 80)}): ${run.status}`,
    run.reason && `Reason: ${quoteInline(run.reason, 700)}`,
    `Items: ${describeCounts(agent)}. ${describeProjection(agent)}`.trimEnd(),
    map.output && `Every row, with its whole result and files, is in ${quoteInline(map.output.path, 1000)}`,
    run.result !== null &&
      `Rows, failures first (${formatCount(shown)} of ${formatCount(finishedOf(map))}; read_agent takes ${agent.ref}.<index>):`,
    rows,
    failuresOf(map) > 0 &&
      `An item cannot be resumed. To redo the failures, map only those items; the user can /map retry ${agent.ref}.`,
    files && `Files changed by its items: ${files}`,
    run.isUndone && "Its changes: were undone by the user",
    `Used: ${formatUsage(agent.usage)}, ${formatDuration(run.activeMs)}`,
  ];
  return lines.filter(Boolean).join("\n");
}

function evidenceOf(state: FleetState, agent: Agent, run: Run): string[] {
  const jobs = run.commands ?? run.jobs.flatMap((id) => state.jobs[id] ?? []).filter(({ isHook }) => !isHook);
  // The command of a stopped agent takes a moment longer than the agent to end.
  const stateOf = (job: Pick<Job, "end" | "background">) =>
    job.end || job.background ? describeJobState(job) : "stopped with its agent";
  const file = (name: string) => quoteInline(name, 200);
  const { sources, citations } = run;
  const listed = (links: readonly string[] = []) =>
    latest(links, MAX_SOURCES, (link) => quoteInline(link, 300)).join(" ");
  const read = (kind: Source["kind"]) => listed(sources.flatMap((source) => (source.kind === kind ? source.name : [])));
  const uncertain = run.uncertainFiles ?? [];
  const overwrites = (own: "by" | "of", other: "by" | "of") =>
    latest(
      run.overwrites?.filter((each) => each[own] === agent.id) ?? [],
      MAX_FILES,
      (each) => `${file(each.path)} (${agentOf(state, each[other]).ref})`,
    ).join(", ");
  const optional = {
    Check: run.check && `${quoteInline(run.check.command, 100)} ${describeCheck(run)}`,
    Worker: run.worker && quoteInline(run.worker, 100),
    [run.remote ? "Its copy of the files" : "Worktree"]: describeWorktree(agent, run),
    "Dependencies need installing": run.whyInstall && quoteInline(run.whyInstall, 500),
    "Its changes": run.isUndone && "were undone by the user",
    "Pages read": read("page") || (citations ? "none" : ""),
    "Cited, but never seen, so perhaps invented": listed(citations?.unseen),
    "Cited, but seen only as a link": listed(citations?.unopened),
    "Files read on GitHub": read("file"),
    "Files that changed while its commands overlapped with others, so that their author is not certain": latest(
      uncertain,
      MAX_FILES,
      file,
    ).join(", "),
    "Files that changed while its commands ran, and cannot be shown or undone": latest(
      unkeptIn(state, run),
      MAX_FILES,
      file,
    ).join(", "),
    "Its commands overwrote work that it had not seen": overwrites("by", "of"),
    "Its work was overwritten by another's command": overwrites("of", "by"),
    "Files changed by its sub-agents": latest(run.filesBelow, MAX_FILES, file).join(", "),
    "Commands run": commandsWorthTelling(jobs, (job) => `${quoteInline(job.command, 100)} (${stateOf(job)})`).join(
      "; ",
    ),
    "Steers that came too late": latest(run.lateSteers, MAX_STEERS, (steer) => quoteInline(steer, 200)).join("; "),
    "Results that it never read": run.unread.map((id) => agentOf(state, id).ref).join(", "),
  };
  return [
    `Files changed: ${describeFiles(state, run, latest(run.files, MAX_FILES, file).join(", "))}`,
    ...Object.entries(optional).flatMap(([title, items]) => (items ? `${title}: ${items}` : [])),
    `Used: ${counted(run.steps, "step")}, ${formatUsage(run.usage)}, ${formatDuration(run.activeMs)}`,
  ];
}

const unkeptIn = (state: FleetState, run: Run): string[] => [
  ...new Set(run.jobs.flatMap((id) => state.jobs[id]?.unkept ?? [])),
];

/** It says "none" only when that is known. */
function describeFiles(state: FleetState, run: Run, known: string): string {
  const jobs = run.isMerged ? [] : run.jobs.flatMap((id) => state.jobs[id] ?? []);
  const unseen = jobs.filter(({ unwatched, watchedRoot, end }) => unwatched || (watchedRoot && !end));
  if (unseen.length === 0)
    return known || (run.uncertainFiles || unkeptIn(state, run).length > 0 ? "not certain" : "none");
  const why = unseen.some(({ unwatched }) => unwatched) ? "could not be watched" : "had not ended";
  return `${known ? `${known}, and perhaps more` : "not known"}, since ${counted(unseen.length, "command")} ${why}`;
}

/** The latest, and before them every one that failed. */
function commandsWorthTelling<Command extends Pick<Job, "end">>(
  jobs: readonly Command[],
  show: (job: Command) => string,
): string[] {
  const earlier = jobs.slice(0, -MAX_COMMANDS);
  const failures = earlier.filter(hasFailed);
  const failed = [...new Set(failures.map(show))];
  const succeeded = earlier.length - failures.length;
  return [
    ...failed.slice(-MAX_FAILED_COMMANDS),
    ...jobs.slice(-MAX_COMMANDS).map(show),
    ...(failed.length > MAX_FAILED_COMMANDS ? [`and ${failed.length - MAX_FAILED_COMMANDS} more that failed`] : []),
    ...(succeeded > 0 ? [`and ${succeeded} more that did not fail`] : []),
  ];
}

const hasFailed = ({ end }: Pick<Job, "end">): boolean =>
  end !== undefined && (end.exitCode !== 0 || end.failedParts !== undefined);

function latest<Item>(items: readonly Item[], most: number, show: (item: Item) => string): string[] {
  return [...items.slice(-most).map(show), ...(items.length > most ? [`and ${items.length - most} more`] : [])];
}
