// What stops a runaway: limits on runs, failures, steps and the number of agents at once.

import type { ChatMode, FleetState } from "../../protocol/index.ts";
import { counted } from "../../text/index.ts";

export interface Guards {
  maxPerTurn: number;
  maxFailures: number;
}

const ROUND = 10;

/** Why an agent may not start another run of this kind. */
export function refusedByGuard(
  { turn }: FleetState,
  kind: string,
  { maxPerTurn, maxFailures }: Guards,
): string | undefined {
  if (turn.runs >= maxPerTurn) {
    return `The limit of ${counted(maxPerTurn, "sub-agent run")} for one user message (maxPerTurn) is reached. Do the rest yourself, or tell the user what is left.`;
  }
  if ((turn.worstStreak[kind] ?? 0) >= maxFailures) {
    return `${kind} agents failed ${counted(maxFailures, "time")} in a row (maxFailures), so that kind is refused until the user's next message. Do the work yourself, or tell the user why they failed.`;
  }
  return undefined;
}

/** Why a run gets no more steps. */
export function outOfSteps(
  { steps, progressAt }: { steps: number; progressAt: number },
  maxSteps: number,
): string | undefined {
  if (steps >= maxSteps) return `it reached its limit of ${counted(maxSteps, "step")}`;
  const isLooping = steps > 0 && steps % ROUND === 0 && progressAt <= steps - ROUND;
  return isLooping ? `it was looping: no call in ${ROUND} steps both succeeded and was new` : undefined;
}

export const MODE_CONCURRENCY: Readonly<Record<ChatMode, number>> = { standard: 2, fast: 5, max: 4 };

export const WITH_A_COMPUTER = 5;

export const MAX_SET_BY_AGENT = 10;

const MEMORY_FOR_AN_AGENT = 512 * 1024 * 1024;

export const autoConcurrency = (cores: number, availableBytes: number): number =>
  Math.max(1, Math.min(10, Math.max(2, Math.floor(2 * cores)), Math.floor(availableBytes / MEMORY_FOR_AN_AGENT)));
