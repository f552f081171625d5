// What a run, a map, or one message of the user's, led to.

import {
  type Agent,
  addUsage,
  agentOf,
  type Entry,
  type Exchange,
  type FleetState,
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
  /** At every depth. */
  dispatched: RunId[];
  searches: number;
  pages: string[];
  usage: Usage;
}

export function entriesOfRun({ entries }: Transcript, number: number): Entry[] {
  const endOf = (run: number) => entries.findLastIndex((entry) => entry.type === "ended" && entry.run === run) + 1;
  return entries.slice(endOf(number - 1), endOf(number) || undefined);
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

/** Work counts toward the message that started it, also if it goes on after the next one. */
export function tallyOf(state: FleetState, transcripts: Transcripts, agent: string, exchange: Exchange): Tally {
  const { entries, exchanges } = transcriptOf(transcripts, agent);
  const end = exchanges.find(({ start }) => start > exchange.start)?.start;
  const own = new Set<Entry>(ownDelegations(state, entries));
  const tally: Tally = { dispatched: [], searches: 0, pages: [], usage: noUsage() };

  function add(part: Entry[], usage: Usage | undefined, runs: RunId[]): void {
    if (usage && tokensOf(usage) > 0) tally.usage = addUsage(tally.usage, usage);
    for (const { tool, ok, source } of part.filter((entry) => entry.type === "call")) {
      if (ok && isWebSearch(tool)) tally.searches += 1;
      if (source?.kind === "page" && !tally.pages.includes(source.name)) tally.pages.push(source.name);
    }
    for (const { agent, run } of runs) {
      tally.dispatched.push({ agent, run });
      const below = entriesOfRun(transcriptOf(transcripts, agent), run);
      add(below, agentOf(state, agent).runs[run - 1]?.usage, ownDelegations(state, below));
    }
  }

  const part = entries.slice(exchange.start, end);
  add(
    part,
    exchange.usage,
    part.filter((entry): entry is Entry & RunId => own.has(entry)),
  );
  return tally;
}
