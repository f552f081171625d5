import {
  type Agent,
  FAILURES,
  hasEnded,
  mapIdOf,
  questionsForUser,
  type Run,
  runOf,
  type Status,
} from "../../../../protocol/index.ts";
import type { LiveSession } from "../session/live-session.ts";

/** The status shown to the user. An `unfinished` run is in a session that no process has open, and a `pending` item has none yet. */
export type DisplayStatus = Status | "needs you" | "unfinished" | "pending";

export const isFailure = (status: DisplayStatus): boolean => FAILURES.some((failure) => failure === status);

export function displayStatusOf(
  { state, view }: LiveSession,
  agent: Agent,
  { status }: Run = runOf(agent),
): DisplayStatus {
  if (hasEnded(status)) return status;
  const askers = questionsForUser(state).map((question) => (agent.map ? mapIdOf(question.agent) : question.agent));
  if (askers.includes(agent.id)) return "needs you";
  return view.isClosed && status !== "paused" ? "unfinished" : status;
}
