// The events that begin a run. Each list goes into one commit, so a crash leaves all of it or none.
import { randomUUID } from "node:crypto";
import {
  type Agent,
  agentOf,
  checkName,
  type Delegation,
  type FleetState,
  findAgent,
  isLive,
  type Json,
  labelOf,
  type NewEvent,
  nextRef,
  type RunSpec,
  refusal,
  rootOf,
  runOf,
  type SessionOverrides,
  type Waiting,
} from "../../protocol/index.ts";
import { oneLine } from "../../text/index.ts";
import { assign } from "../agents/index.ts";
import { messageTo, noteTo } from "../journal/index.ts";
import { NO_PANES, paneBackendIn } from "../panes/index.ts";
import { covers, refusedByGuard, scopesOf, shareOf } from "../policy/index.ts";
import { checkWorkspace } from "../workspace/index.ts";
import { checkSameTree, conditionsOf } from "./conditions.ts";
import { limitsIn, type SessionServices } from "./services.ts";

export type Origin = Pick<RunSpec, "by" | "call" | "background" | "approved">;

/** An agent's id, and the events that start its next run. */
export interface NewRun {
  id: string;
  events: NewEvent[];
  /** Those of a map. */
  items?: readonly Json[];
}

const FOR_A_SESSION = /^(task|context|description|resume|agent|name)$/;
const MAIN_STEPS = 1000;

export function startTurn({ ledger, agents }: SessionServices): void {
  const spec: RunSpec = {
    parent: null,
    by: "runtime",
    description: "",
    model: agents.sessionModel.name,
    background: false,
    maxSteps: MAIN_STEPS,
  };
  ledger.commit([{ type: "run_started", agent: ledger.state.mainId, spec }]);
}

/** Throws whatever refuses the delegation. */
export function prepareTask(services: SessionServices, parent: Agent, delegation: Delegation, origin: Origin): NewRun {
  const { state } = services.ledger;
  const { task, context, name, resume, maxTokens } = delegation;
  const resumed = resume ? findAgent(state, resume) : undefined;
  if (resumed?.map || resumed?.item)
    throw refusal(`${labelOf(resumed)} cannot be given another task. Start a new map or agent for what is left.`);
  if (resumed && isLive(resumed)) {
    const instead =
      runOf(resumed).status === "paused"
        ? "Only the user can end a pause."
        : "Steer it with a message, or wait for it.";
    throw refusal(`${labelOf(resumed)} is still ${runOf(resumed).status}, so it cannot be resumed. ${instead}`);
  }
  const hasOptions = Object.entries(delegation).some(([key, value]) => value !== undefined && !FOR_A_SESSION.test(key));
  if (resumed && runOf(resumed).session && hasOptions)
    throw refusal(`${labelOf(resumed)} is a session of its own, so a resume can give it only a task and context.`);
  if (name && !resumed) checkName(state, name);
  checkWorkspace(rootOf(state, parent.id));
  const entries = delegation.paths?.map((path) => services.workspaces.pathsOf(parent.id).scopeEntry(path).entry);
  const paths = entries?.length ? [...new Set(entries)] : undefined;
  const { kind, depth, tools, definition, ...assigned } = assign(services.agents, parent, delegation, resumed);
  const guard = origin.by === "agent" && refusedByGuard(state, kind, limitsIn(services));
  if (guard) throw refusal(guard);
  for (const scope of scopesOf(state, parent.id)) {
    const stray = paths?.find((entry) => !covers(scope, entry));
    if (stray) throw refusal(`${stray} is outside your own paths (${scope.join(", ")}), so you cannot hand it on.`);
  }

  const id = resumed?.id ?? randomUUID();
  const label = delegation.description || (resumed && runOf(resumed).description);
  const spec: RunSpec = {
    ...origin,
    ...(resumed && !paths ? keptScope(state, resumed) : { paths }),
    parent: parent.id,
    description: label ? oneLine(label, 200) : oneLine(task, 60),
    ...assigned,
    maxTokens,
    ...clockOrSession(services, resumed),
    ...conditionsOf(services, parent, delegation, origin, resumed),
  };
  const birth: NewEvent[] = resumed
    ? []
    : [{ type: "agent_created", agent: id, ref: nextRef(state), kind, name: name || undefined, depth, tools }];
  const brief = messageTo(id, { kind: "task", text: context ? `${task}\n\nContext:\n${context}` : task });
  const defined: NewEvent[] = definition ? [{ type: "agent_defined", agent: id, definition }] : [];
  return { id, events: [...birth, ...defined, { type: "run_started", agent: id, spec }, brief] };
}

function clockOrSession(
  services: SessionServices,
  resumed?: Agent,
): Pick<RunSpec, "timeoutMs" | "session" | "warning"> {
  if (resumed?.map) return {};
  const session = resumed && runOf(resumed).session;
  return session ? sessionTerms(services, session) : { timeoutMs: limitsIn(services).timeoutMs };
}

/** An agent that goes on under another parent stays in the scope that bound it. */
const keptScope = (state: FleetState, agent: Agent): Pick<RunSpec, "paths" | "approved"> => ({
  paths: scopesOf(state, agent.id)[0],
  approved: runOf(agent).approved,
});

/** Has an ended agent go on with the task that it had. */
export function restartEvents(
  services: SessionServices,
  agent: Agent,
  changes: Pick<RunSpec, "by"> & Partial<RunSpec>,
  why: string,
): NewEvent[] {
  const { state } = services.ledger;
  const { parent: formerParent, description, maxSteps, maxTokens, maxPages, paths, approved } = runOf(agent);
  const { after, check, outputSchema, isolated, remote } = runOf(agent);
  const former = agentOf(state, formerParent ?? state.mainId);
  const parent = isLive(former) ? former : agentOf(state, state.mainId);
  checkSameTree(state, agent, parent);
  const { model, warning } = assign(services.agents, parent, { task: "" }, agent);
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
    ...clockOrSession(services, agent),
    // One that never started waits again, for the latest runs of the same agents.
    after: after?.map(({ agent: id }) => ({ agent: id, run: runOf(agentOf(state, id)).number })),
    check,
    outputSchema,
    isolated,
    remote,
    ...changes,
  };
  return [
    { type: "run_started", agent: agent.id, spec },
    ...(agent.map ? [] : [noteTo(agent.id, `${why} you go on with your task from where you stopped.`)]),
    ...(spec.by === "program"
      ? []
      : [noteTo(parent.id, `${why} ${agent.ref} goes on. Its new result will come by itself.`)]),
  ];
}

/** Gives a queued run its slot, with the results of the runs that it was to start after. */
export const admissionEvents = (agent: Agent): NewEvent[] => [
  ...(runOf(agent).after ?? []).map(({ agent: from, run }) => messageTo(agent.id, { kind: "result", from, run })),
  { type: "status_changed", agent: agent.id, status: "running" },
];

/** Says what a queued run waits for, if that has changed. The parent of a new one hears it from its own call. */
export function waitingEvents(agent: Agent, waiting: Waiting | undefined, isNew: boolean): NewEvent[] {
  const { waiting: before, parent } = runOf(agent);
  if (waiting?.text === before?.text) return [];
  // A line that moves up is not worth a message, but a holder that stalls is.
  const isWorthTelling = !before || String(before.agents) === String(waiting?.agents);
  const tellsParent = waiting?.on === "claim" && isWorthTelling && !isNew && !agent.item && parent;
  return [
    { type: "status_changed", agent: agent.id, status: "queued", waiting },
    ...(tellsParent ? [noteTo(parent, `${labelOf(agent)} is waiting for ${waiting.text}.`)] : []),
  ];
}

/** A background session is listed as a sub-agent, its proxy, so that its result, questions and cost take the usual ways. */
const PROXY_KIND = "session";
const MAX_SESSIONS = 4;

/** Throws if there are too many. */
function sessionTerms(
  services: SessionServices,
  { pane: wantsPane, under = services.ledger.state.choices }: { pane: boolean; under?: SessionOverrides },
): Pick<RunSpec, "session" | "warning"> {
  const { state } = services.ledger;
  if (state.proxyIds.length >= MAX_SESSIONS)
    throw refusal(`${MAX_SESSIONS} background sessions are at work, which is the most. Wait for one, or stop one.`);
  const { budget } = limitsIn(services);
  const whyNot = wantsPane ? whyNoPane(services) : undefined;
  return {
    session: {
      pane: wantsPane && !whyNot,
      share: shareOf(state, budget),
      under: { permissions: under.permissions, code: under.code, budget },
    },
    warning: whyNot && `It runs detached, and not in a pane: ${whyNot}.`,
  };
}

/** Why a session that asks for a pane gets none, if that is known beforehand. */
function whyNoPane({ ledger, setup }: SessionServices): string | undefined {
  if (!ledger.state.choices.teams) return "teams are off, until the user types /teams on";
  return paneBackendIn(setup.request.env) ? undefined : NO_PANES;
}

export function prepareSession(
  services: SessionServices,
  parent: Agent,
  { task, pane, call }: { task: string; pane: boolean; call: string },
): NewRun {
  const { state } = services.ledger;
  const guard = refusedByGuard(state, PROXY_KIND, limitsIn(services));
  if (guard) throw refusal(guard);
  const id = randomUUID();
  const terms = {
    ...sessionTerms(services, { pane }),
    description: oneLine(task, 60),
    model: services.agents.sessionModel.name,
    maxSteps: runOf(parent).maxSteps,
  };
  return {
    id,
    events: [
      { type: "agent_created", agent: id, ref: nextRef(state), kind: PROXY_KIND, depth: parent.depth + 1 },
      { type: "run_started", agent: id, spec: { parent: parent.id, by: "agent", call, background: true, ...terms } },
      messageTo(id, { kind: "task", text: task }),
    ],
  };
}
