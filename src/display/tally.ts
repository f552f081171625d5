// What a run, a map, or one message of the user's, led to.

import {
  type Agent,
  addUsage,
  agentOf,
  type Entry,
  type Exchange,
  type FleetState,
  isUsersTask,
  type MapRow,
  mapOf,
  noUsage,
  type Run,
  runNumbered,
  type Transcript,
  type Transcripts,
  tokensOf,
  transcriptOf,
  type Usage,
} from "../protocol/index.ts";
import { headOf, oneLine, withoutMarkup } from "../text/index.ts";
import { isRecord } from "../util/index.ts";
import { isWebSearch } from "./tools.ts";

export interface RunId {
  agent: string;
  run: number;
}

export interface AgentRun {
  agent: Agent;
  run: Run;
}

export function runAt(state: FleetState, id: RunId): AgentRun {
  const agent = agentOf(state, id.agent);
  return { agent, run: runNumbered(agent, id.run) };
}

/** The file that has a map's rows, by its name in the workspace if it is there. */
export function outputOf({ cwd }: FleetState, agent: Agent): string | undefined {
  const path = mapOf(agent).output?.path;
  return path && oneLine(path.startsWith(`${cwd}/`) ? path.slice(cwd.length + 1) : path, 1000);
}

/** In a line, why an item did not complete, or else its result: a record as in `topic: fares · urgent: true`. */
export function describeOutcome({ reason, result, output }: MapRow, length: number): string {
  const field = ([name, value]: [string, unknown]) =>
    `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`;
  const text = isRecord(output) ? Object.entries(output).map(field).join(" · ") : undefined;
  return oneLine(reason ?? text ?? withoutMarkup(headOf(result ?? "", length * 4)), length);
}

export interface Tally {
  /** At every depth, and each agent once. */
  dispatched: RunId[];
  searches: number;
  pages: string[];
  usage: Usage;
}

/** With `last`, also those of the runs up to that one. */
export function entriesOfRun({ entries }: Transcript, number: number, last: number = number): Entry[] {
  const endOf = (run: number) => entries.findLastIndex((entry) => entry.type === "ended" && entry.run === run) + 1;
  return entries.slice(endOf(number - 1), endOf(last) || undefined);
}

/** The entries for runs that the agent started itself. A transcript also tells of those further down. */
export function ownDelegations(state: FleetState, entries: readonly Entry[]): (Entry & RunId)[] {
  const below = new Set<string | null | undefined>();
  return entries.flatMap((entry) => {
    if (entry.type !== "delegated") return [];
    below.add(entry.agent);
    return below.has(agentOf(state, entry.agent).runs[entry.run - 1]?.parent) ? [] : entry;
  });
}

/** Whether the run goes on from the one before, as after Resume or an outage, and was not given a task by an agent or a program. */
export function isResumption({ runs }: Agent, number: number): boolean {
  const by = runs[number - 1]?.by;
  return Boolean(runs[number - 2]?.parent) && (by === "user" || by === "runtime");
}

/** The number of the latest run that goes on from this one, or else its own. */
export function lastResumptionOf(agent: Agent, number: number): number {
  let last = number;
  while (isResumption(agent, last + 1)) last += 1;
  return last;
}

/** The agent's own delegations, without those that only resume an earlier one among the entries. */
export function firstDelegations(state: FleetState, entries: readonly Entry[]): (Entry & RunId)[] {
  const seen = new Set(entries.flatMap((entry) => (entry.type === "delegated" ? `${entry.agent}/${entry.run}` : [])));
  return ownDelegations(state, entries).filter(
    ({ agent, run }) => !(seen.has(`${agent}/${run - 1}`) && isResumption(agentOf(state, agent), run)),
  );
}

/** Whether the entry comes of a task that the user started themselves, and so of none of their messages. */
export function isFromUsersTask(state: FleetState, { entries, resultTurns }: Transcript, index: number): boolean {
  const entry = entries[index];
  const run = entry && "run" in entry ? runAt(state, entry) : undefined;
  if (run && isUsersTask(run.agent) && run.run.by !== "agent") return true;
  return resultTurns.some(({ start, end = Infinity }) => start <= index && index < end);
}

/** Work counts toward the message that started it, also if it goes on or is resumed after the next one. */
export function tallyOfMessage(state: FleetState, transcripts: Transcripts, agent: string, exchange: Exchange): Tally {
  const transcript = transcriptOf(transcripts, agent);
  const end = transcript.exchanges.find(({ start }) => start > exchange.start)?.start;
  const part = transcript.entries
    .slice(exchange.start, end)
    .filter((_, offset) => !isFromUsersTask(state, transcript, exchange.start + offset));
  return tallyOf(state, transcripts, agent, part, [exchange.usage]);
}

/** Of a task that the user started, with the turns in which `agent` took up its result. */
export function tallyOfTask(state: FleetState, transcripts: Transcripts, agent: string, task: string): Tally {
  const { entries, resultTurns } = transcriptOf(transcripts, agent);
  const turns = resultTurns.filter((turn) => turn.agent === task);
  const part = [
    ...entries.filter((entry) => entry.type === "delegated" && entry.agent === task && entry.run === 1),
    ...turns.flatMap(({ start, end }) => entries.slice(start, end)),
  ];
  return tallyOf(
    state,
    transcripts,
    agent,
    part,
    turns.map(({ usage }) => usage),
  );
}

function tallyOf(state: FleetState, transcripts: Transcripts, agent: string, entries: Entry[], spent: Usage[]): Tally {
  const own = new Set<Entry>(firstDelegations(state, transcriptOf(transcripts, agent).entries));
  const seen = new Set<string>();
  const tally: Tally = { dispatched: [], searches: 0, pages: [], usage: noUsage() };

  function add(part: Entry[], usages: Usage[], runs: RunId[]): void {
    for (const usage of usages) if (tokensOf(usage) > 0) tally.usage = addUsage(tally.usage, usage);
    for (const { tool, ok, source } of part.filter((entry) => entry.type === "call")) {
      if (ok && isWebSearch(tool)) tally.searches += 1;
      if (source?.kind === "page" && !tally.pages.includes(source.name)) tally.pages.push(source.name);
    }
    for (const { agent: id, run } of runs) {
      if (!seen.has(id)) tally.dispatched.push({ agent: id, run });
      seen.add(id);
      const agent = agentOf(state, id);
      const last = lastResumptionOf(agent, run);
      const below = entriesOfRun(transcriptOf(transcripts, id), run, last);
      const usages = agent.runs.slice(run - 1, last).map(({ usage }) => usage);
      add(below, usages, firstDelegations(state, below));
    }
  }

  add(
    entries,
    spent,
    entries.filter((entry): entry is Entry & RunId => own.has(entry)),
  );
  return tally;
}
