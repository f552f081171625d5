// The facts that begin and end a run. Each list goes into one commit, so a crash leaves all of it or none.

import { randomUUID } from "node:crypto";
import {
  type Agent,
  agentOf,
  checkName,
  type Delegation,
  type Ending,
  type FleetState,
  findAgent,
  isLive,
  labelOf,
  liveChildren,
  type NewEvent,
  nextRef,
  type RunSpec,
  refusal,
  runOf,
} from "../../protocol/index.ts";
import { oneLine } from "../../text/index.ts";
import type { PendingCall } from "../journal/index.ts";
import { type Ledger, messageTo, noteTo } from "../loop/index.ts";
import { covers, refusedByGuard, scopesOf } from "../policy/index.ts";
import { citationsIn } from "./citations.ts";
import { checkSameTree, conditionsOf } from "./conditions.ts";
import { sessionTerms } from "./proxy.ts";
import type { Surroundings } from "./services.ts";

export type Origin = Pick<RunSpec, "by" | "call" | "background" | "approved">;

const FOR_A_SESSION = /^(task|context|description|resume|agent|name)$/;
const MAIN_STEPS = 1000;

export function startTurn(state: FleetState, model: string): NewEvent[] {
  const spec: RunSpec = {
    parent: null,
    by: "runtime",
    description: "",
    model,
    background: false,
    maxSteps: MAIN_STEPS,
  };
  return [{ type: "run_started", agent: state.mainId, spec }];
}

/** Throws whatever refuses the delegation. */
export function startTask(
  around: Surroundings,
  parent: Agent,
  delegation: Delegation,
  origin: Origin,
): { id: string; facts: NewEvent[] } {
  const { state } = around.ledger;
  const { task, context, name, resume, maxTokens } = delegation;
  const resumed = resume ? findAgent(state, resume) : undefined;
  if (resumed && isLive(resumed)) {
    const instead =
      runOf(resumed).status === "paused"
        ? "Only the user can end a pause."
        : "Steer it with a message, or wait for it.";
    throw refusal(`${labelOf(resumed)} is still ${runOf(resumed).status}, so it cannot be resumed. ${instead}`);
  }
  const hasTerms = Object.entries(delegation).some(([key, term]) => term !== undefined && !FOR_A_SESSION.test(key));
  if (resumed && runOf(resumed).session && hasTerms)
    throw refusal(`${labelOf(resumed)} is a session of its own, so a resume can give it only a task and context.`);
  if (name && !resumed) checkName(state, name);
  const { kind, depth, tools, paths, definition, ...terms } = around.assign(parent, delegation, resumed);
  const guard = origin.by === "agent" && refusedByGuard(state, kind, around.limits());
  if (guard) throw refusal(guard);
  for (const scope of scopesOf(state, parent.id)) {
    const stray = paths?.find((entry) => !covers(scope, entry));
    if (stray) throw refusal(`${stray} is outside your own paths (${scope.join(", ")}), so you cannot hand it on.`);
  }

  const id = resumed?.id ?? randomUUID();
  const spec: RunSpec = {
    ...origin,
    ...(resumed && !paths ? keptScope(state, resumed) : { paths }),
    parent: parent.id,
    description: oneLine(delegation.description || task, delegation.description ? 200 : 60),
    ...terms,
    maxTokens,
    ...clockOrSession(around, resumed),
    ...conditionsOf(around, parent, delegation, origin, resumed),
  };
  const birth: NewEvent[] = resumed
    ? []
    : [{ type: "agent_created", agent: id, ref: nextRef(state), kind, name: name || undefined, depth, tools }];
  const brief = messageTo(id, { kind: "task", text: context ? `${task}\n\nContext:\n${context}` : task });
  const defined: NewEvent[] = definition ? [{ type: "agent_defined", agent: id, definition }] : [];
  return { id, facts: [...birth, ...defined, { type: "run_started", agent: id, spec }, brief] };
}

function clockOrSession(around: Surroundings, resumed?: Agent): Pick<RunSpec, "timeoutMs" | "session" | "warning"> {
  const session = resumed && runOf(resumed).session;
  return session ? sessionTerms(around, session) : { timeoutMs: around.limits().timeoutMs };
}

/** An agent that goes on under another parent stays in the scope that bound it. */
const keptScope = (state: FleetState, agent: Agent): Pick<RunSpec, "paths" | "approved"> => ({
  paths: scopesOf(state, agent.id)[0],
  approved: runOf(agent).approved,
});

/** Has an ended agent go on with the task that it had. */
export function restart(
  around: Surroundings,
  agent: Agent,
  changes: Pick<RunSpec, "by"> & Partial<RunSpec>,
  why: string,
): NewEvent[] {
  const { state } = around.ledger;
  const { parent: formerParent, description, maxSteps, maxTokens, maxPages, paths, approved } = runOf(agent);
  const { after, check, outputSchema, isolated } = runOf(agent);
  const former = agentOf(state, formerParent ?? state.mainId);
  const parent = isLive(former) ? former : agentOf(state, state.mainId);
  checkSameTree(state, agent, parent);
  const { model, warning } = around.assign(parent, { task: "" }, agent);
  const spec: RunSpec = {
    ...(parent === former ? { paths, approved } : keptScope(state, agent)),
    parent: parent.id,
    description,
    model,
    warning,
    background: true,
    maxSteps,
    maxTokens,
    maxPages,
    ...clockOrSession(around, agent),
    // One that never started waits again, for the latest runs of the same agents.
    after: after?.map(({ agent: id }) => ({ agent: id, run: runOf(agentOf(state, id)).number })),
    check,
    outputSchema,
    isolated,
    ...changes,
  };
  return [
    { type: "run_started", agent: agent.id, spec },
    noteTo(agent.id, `${why} you go on with your task from where you stopped.`),
    ...(spec.by === "program"
      ? []
      : [noteTo(parent.id, `${why} ${agent.ref} goes on. Its new result will come by itself.`)]),
  ];
}

/** Ends a run with those below it, closes what it left open, and posts its result. */
export function endRun(ledger: Ledger, agent: Agent, ending: Ending): NewEvent[] {
  const { state } = ledger;
  const { id } = agent;
  const { parent, by, number, closing } = runOf(agent);
  const { progress, pending, links } = ledger.contextOf(id);
  const result = ending.result ?? (parent === null ? null : progress.text || null);
  // Children share their parent's budget, halt or outage, so that they go on with it.
  const orphaned =
    (ending.status === "incomplete" && !closing) || ending.keepsClaim || ending.outage
      ? ending
      : ({ status: "stopped", reason: `its parent ${agent.ref} ended` } as const);
  const children = parent === null ? [] : liveChildren(state, id);
  const unanswerable = Object.values(state.questions).filter(
    ({ agent: asker, to }) => asker === id || (to === "agent" && parent === null && ending.status !== "completed"),
  );
  return [
    ...children.flatMap((child) => endRun(ledger, child, { ...orphaned, result: null })),
    ...pending.filter(({ result }) => !result).map((call) => cutShort(id, call)),
    ...unanswerable.map((question): NewEvent => ({ type: "question_closed", question: question.id, answer: null })),
    { type: "run_ended", agent: id, ...ending, result, citations: citationsIn(result ?? "", agent, links) },
    ...(parent === null || by === "program" ? [] : [messageTo(parent, { kind: "result", from: id, run: number })]),
  ];
}

function cutShort(agent: string, { call, started }: PendingCall): NewEvent {
  const text = started
    ? "Interrupted: the run ended while this call was under way, so its outcome is unknown."
    : "Not run: the run ended before this call began.";
  return { type: "call_ended", agent, call: call.id, tool: call.tool, ok: false, text };
}
