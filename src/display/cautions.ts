// What a person should know about a run's files, beyond which of them it changed.

import { type Agent, agentOf, type FleetState, type Run } from "../protocol/index.ts";
import { firstFew, oneLine } from "../text/index.ts";

const MAX_NAMED = 8;

/** A run's reason as a sentence for one line, and apart from it the lines of a merge conflict. */
export function splitReason({ reason, isolated }: Run): { reason: string; conflict?: string } {
  const [, sentence, conflict] = (isolated && /^([^\n]*):\n(.+)$/s.exec(reason ?? "")) || [];
  return sentence ? { reason: `${sentence}.`, conflict } : { reason: reason ?? "" };
}

/** A sentence for the work that its commands overwrote, and one for its own work that was overwritten. */
export function describeOverwrites(state: FleetState, agent: Agent, { overwrites = [] }: Run): string[] {
  const files = (own: "by" | "of", other: "by" | "of", word: string) =>
    listOf(
      overwrites.flatMap((each) =>
        each[own] === agent.id ? `${each.path} (${word} ${agentOf(state, each[other]).ref})` : [],
      ),
    );
  const [theirs, its] = [files("by", "of", "work of"), files("of", "by", "by")];
  return [
    theirs && `Its commands overwrote work that it had not seen: ${theirs}`,
    its && `Its work was overwritten: ${its}`,
  ].filter(Boolean);
}

const describeUncertain = ({ uncertainFiles = [] }: Run): string[] =>
  uncertainFiles.length > 0 ? [`Changed while its commands ran, perhaps not by it: ${listOf(uncertainFiles)}`] : [];

export const cautionsOf = (state: FleetState, agent: Agent, run: Run): string[] => [
  ...describeOverwrites(state, agent, run),
  ...describeUncertain(run),
];

function listOf(items: readonly string[]): string {
  const names = [...new Set(items)].map((item) => oneLine(item, 200));
  return firstFew(names, MAX_NAMED);
}
