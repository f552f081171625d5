// What stops a runaway: limits on runs, failures and steps.

import type { FleetState } from "../../protocol/index.ts";
import { counted } from "../../text/index.ts";
import type { RunProgress } from "../journal/index.ts";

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
  { steps, progressAt }: Pick<RunProgress, "steps" | "progressAt">,
  maxSteps: number,
): string | undefined {
  if (steps >= maxSteps) return `it reached its limit of ${counted(maxSteps, "step")}`;
  const lastRoundWasBarren = steps > 0 && steps % ROUND === 0 && progressAt <= steps - ROUND;
  return lastRoundWasBarren ? `it was looping: no call in ${ROUND} steps both succeeded and was new` : undefined;
}
