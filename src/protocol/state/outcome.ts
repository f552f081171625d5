import { wakes } from "../conversation.ts";
import { type FleetState, liveAgents, mainOf, type Run } from "./fleet.ts";

/** The main agent's last turn, if nothing is left to do in the session. To be asked between commits only. */
export function finalTurnOf(state: FleetState): Run | undefined {
  const { runs, inbox } = mainOf(state);
  const turn = runs.at(-1);
  // A turn that could not go on leaves its mail unread.
  const isDue = inbox.some(wakes) && turn?.status !== "failed" && turn?.status !== "incomplete";
  return isDue || liveAgents(state).length > 0 ? undefined : turn;
}

/** A person has pressed Esc, and may be about to say what they want instead. */
export const isInterrupted = ({ status, halted }: Run): boolean => status === "stopped" && !halted;
