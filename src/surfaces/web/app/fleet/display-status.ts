import { type Agent, hasEnded, questionsForUser, type Run, runOf, type Status } from "../../../../protocol/index.ts";
import type { LiveSession } from "../session/live-session.ts";

/** The status shown to the user. An `unfinished` run is in a session that no process has open. */
export type DisplayStatus = Status | "needs you" | "unfinished";

export function displayStatusOf(
  { state, view }: LiveSession,
  agent: Agent,
  { status }: Run = runOf(agent),
): DisplayStatus {
  if (hasEnded(status)) return status;
  if (questionsForUser(state).some((question) => question.agent === agent.id)) return "needs you";
  return view.isClosed && status !== "paused" ? "unfinished" : status;
}
