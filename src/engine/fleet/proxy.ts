// The agent that stands in for a background session, so that its result, questions and cost take the usual ways.
import { randomUUID } from "node:crypto";
import {
  type Agent,
  liveSubagents,
  type NewEvent,
  nextRef,
  type RunSpec,
  refusal,
  runOf,
  type SessionOverrides,
} from "../../protocol/index.ts";
import { oneLine } from "../../text/index.ts";
import { messageTo } from "../loop/index.ts";
import { refusedByGuard, shareOf } from "../policy/index.ts";
import type { Surroundings } from "./services.ts";

const KIND = "session";
const MOST_SESSIONS = 4;

/** Throws if there are too many. */
export function sessionTerms(
  around: Surroundings,
  { pane: wantsPane, under = around.ledger.state.choices }: { pane: boolean; under?: SessionOverrides },
): Pick<RunSpec, "session" | "warning"> {
  const { state } = around.ledger;
  if (liveSubagents(state).filter((agent) => runOf(agent).session).length >= MOST_SESSIONS)
    throw refusal(`${MOST_SESSIONS} background sessions are at work, which is the most. Wait for one, or stop one.`);
  const { budget } = around.limits();
  const whyNot = wantsPane ? around.sessions.whyNoPane() : undefined;
  return {
    session: {
      pane: wantsPane && !whyNot,
      share: shareOf(state, budget),
      under: { permissions: under.permissions, code: under.code, budget },
    },
    warning: whyNot && `It runs detached, and not in a pane: ${whyNot}.`,
  };
}

export function startSession(
  around: Surroundings,
  parent: Agent,
  { task, pane, call }: { task: string; pane: boolean; call: string },
): { id: string; facts: NewEvent[] } {
  const { state } = around.ledger;
  const guard = refusedByGuard(state, KIND, around.limits());
  if (guard) throw refusal(guard);
  const id = randomUUID();
  const terms = {
    ...sessionTerms(around, { pane }),
    description: oneLine(task, 60),
    model: around.sessionModel(),
    maxSteps: runOf(parent).maxSteps,
  };
  return {
    id,
    facts: [
      { type: "agent_created", agent: id, ref: nextRef(state), kind: KIND, depth: parent.depth + 1 },
      { type: "run_started", agent: id, spec: { parent: parent.id, by: "agent", call, background: true, ...terms } },
      messageTo(id, { kind: "task", text: task }),
    ],
  };
}
