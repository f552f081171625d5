import {
  CircleAlert,
  CircleCheck,
  CircleDashed,
  CircleDot,
  CirclePause,
  CircleStop,
  CircleX,
  Hand,
  Hourglass,
  LoaderCircle,
  type LucideIcon,
} from "lucide-react";
import type { ReactNode } from "react";
import {
  type Agent,
  agentOf,
  type FleetState,
  hasEnded,
  type Question,
  type Run,
  type RunId,
  runOf,
  type Status,
} from "../../../../protocol/index.ts";
import type { LiveSession } from "../session/live-session.ts";

/** A status as the user should take it. An `unfinished` run is in a session that no process has open. */
export type Standing = Status | "needs you" | "unfinished";

const LOOKS: Record<Standing, [icon: LucideIcon, tone: string]> = {
  queued: [CircleDashed, "plain"],
  running: [CircleDot, "accent"],
  waiting: [Hourglass, "plain"],
  paused: [CirclePause, "plain"],
  unfinished: [CircleDashed, "plain"],
  "needs you": [Hand, "attention"],
  completed: [CircleCheck, "good"],
  incomplete: [CircleAlert, "attention"],
  failed: [CircleX, "bad"],
  stopped: [CircleStop, "plain"],
};

export const toneOf = (standing: Standing): string => LOOKS[standing][1];

export const questionsForUser = (state: FleetState): Question[] =>
  Object.values(state.questions).filter(({ to }) => to === "person");

export function standingOf({ state, view }: LiveSession, agent: Agent, { status }: Run = runOf(agent)): Standing {
  if (hasEnded(status)) return status;
  if (questionsForUser(state).some((question) => question.agent === agent.id)) return "needs you";
  return view.isClosed && status !== "paused" ? "unfinished" : status;
}

export function runAt(state: FleetState, id: RunId): { agent: Agent; run: Run } {
  const agent = agentOf(state, id.agent);
  return { agent, run: agent.runs[id.run - 1] ?? runOf(agent) };
}

export function StatusIcon({ status }: { status: Standing }): ReactNode {
  const [Icon, tone] = LOOKS[status];
  return <Icon className={`toned ${tone}`} />;
}

/** For one place at a time: one on each of 48 cards made every frame late. */
export function Spinner(): ReactNode {
  // A browser turns an HTML element without painting it again, which it does not do for SVG.
  return (
    <span className="spinner">
      <LoaderCircle />
    </span>
  );
}
