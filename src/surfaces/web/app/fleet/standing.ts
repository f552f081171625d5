import { type Agent, hasEnded, questionsForUser, type Run, runOf, type Status } from "../../../../protocol/index.ts";
import type { LiveSession } from "../session/live-session.ts";

/** A status as the user should take it. An `unfinished` run is in a session that no process has open. */
export type Standing = Status | "needs you" | "unfinished";

export function standingOf({ state, view }: LiveSession, agent: Agent, { status }: Run = runOf(agent)): Standing {
  if (hasEnded(status)) return status;
  if (questionsForUser(state).some((question) => question.agent === agent.id)) return "needs you";
  return view.isClosed && status !== "paused" ? "unfinished" : status;
}
