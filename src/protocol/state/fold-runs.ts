// Folds the life of agents and runs into the fleet's state, and keeps the lists that spare others a scan of the fleet.

import { isSteer } from "../conversation.ts";
import type { DurableEvent, Ending, RunSpec } from "../events.ts";
import { noUsage } from "../usage.ts";
import {
  type Agent,
  agentOf,
  callKey,
  type FleetState,
  isLive,
  isRemoteItem,
  liveSubagents,
  MAIN_REF,
  newRun,
  newTurn,
  runOf,
} from "./fleet.ts";
import { activateItem, cutItemShort } from "./fold-maps.ts";

/** The lists that the agent belongs on. */
function indexesOf(state: FleetState, agent: Agent): string[][] {
  const run = agent.runs.at(-1);
  if (!run?.parent) return [];
  const live = isLive(agent);
  return [
    live && state.liveIds,
    live && run.by !== "program" && agentOf(state, run.parent).childIds,
    live && run.session !== undefined && state.proxyIds,
    run.status === "paused" && state.pausedIds,
    run.holdsClaim && state.holderIds,
    run.holdsClaim && !live && state.haltedIds,
  ].filter((index) => index !== false);
}

export function reindexAfter(state: FleetState, agent: Agent, change: () => void): void {
  const before = indexesOf(state, agent);
  change();
  const after = indexesOf(state, agent);
  for (const index of before) if (!after.includes(index)) index.splice(index.indexOf(agent.id), 1);
  for (const index of after) if (!before.includes(index)) index.push(agent.id);
}

export function addAgent(state: FleetState, agent: Omit<Agent, "runs" | "inbox" | "childIds" | "usage">): void {
  state.agents[agent.id] = { runs: [], inbox: [], childIds: [], usage: noUsage(), ...agent };
  if (agent.name) state.names[agent.name.toLowerCase()] = agent.id;
  if (agent.ref === MAIN_REF) state.mainId = agent.id;
  else addSubagent(state, agent);
}

function addSubagent(state: FleetState, { id, ref }: Pick<Agent, "id" | "ref">): void {
  state.subagentIds.push(id);
  state.names[ref] = id;
}

export function moveToBackground(
  state: FleetState,
  agent: Agent,
  event: Extract<DurableEvent, { type: "agent_backgrounded" }>,
): void {
  const { successor, ref, model, description, timeoutMs, seq } = event;
  const predecessor = { agent: agent.id, seq };
  addAgent(state, { id: successor, ref: MAIN_REF, kind: agent.kind, depth: 0, tools: agent.tools, predecessor });
  // What a program started is no part of the turn.
  for (const run of liveSubagents(state).map(runOf))
    if (run.by === "program" && run.parent === agent.id) run.parent = successor;
  const run = runOf(agent);
  agent.ref = ref;
  Object.assign(run, { parent: successor, background: true, model, description, timeoutMs: run.activeMs + timeoutMs });
  addSubagent(state, agent);
  state.board.push(agent.id);
}

export function startRun(state: FleetState, agent: Agent, spec: RunSpec, at: number): void {
  const number = agent.runs.length + 1;
  // A halted agent that goes on in the same scope never lets go of it.
  const holdsClaim = agent.runs.at(-1)?.holdsClaim === true && String(runOf(agent).paths) === String(spec.paths);
  const run = Object.assign(newRun(spec, number, at), { holdsClaim, isMap: agent.map !== undefined });
  // After a top-up or an outage it is the same piece of work, so the evidence goes on too.
  if (number > 1 && spec.parent && (spec.by === "runtime" || agent.map || agent.item)) {
    const { files, filesBelow, jobs, sources } = runOf(agent);
    Object.assign(run, structuredClone({ files, filesBelow, jobs, sources }));
  }
  if (number > 1) dismiss(agent);
  agent.runs.push(run);
  if (agent.item) activateItem(state, agent);
  if (spec.parent === null || agent.item) return;
  if (number === 1 || !state.board.includes(agent.id)) state.board.push(agent.id);
  if (spec.call) state.spawns[callKey(spec.parent, spec.call)] = { agent: agent.id, run: number };
  if (spec.by === "user") state.turn = newTurn();
  if (spec.by === "agent" && !agent.map) state.turn.runs += 1;
}

export function changeStatus(agent: Agent, event: Extract<DurableEvent, { type: "status_changed" }>): void {
  const { status, waiting, reason = null } = event;
  const run = runOf(agent);
  if (agent.map && run.status === "paused") agent.map.failuresInARow = 0;
  run.status = status;
  run.waiting = waiting;
  run.reason = reason;
  if (status === "running" && run.paths && !isRemoteItem(run)) run.holdsClaim = true;
  if (status === "running") run.after = undefined;
  if (status === "paused") run.pausing = false;
}

export function finishRun(state: FleetState, agent: Agent, ending: Ending): void {
  const { status, reason, result, exhausted, outage, keepsClaim, citations, earlierReport } = ending;
  const run = runOf(agent);
  Object.assign(run, {
    status,
    reason,
    result,
    exhausted,
    outage,
    citations,
    earlierReport,
    halted: keepsClaim,
    waiting: undefined,
    pausing: false,
  });
  if (run.parent === null) return;
  if (!keepsClaim) run.holdsClaim = false;

  // After an outage it goes on, and reads them then.
  const late = outage ? [] : agent.inbox.filter(isSteer);
  run.lateSteers = late.map((message) => message.text);
  run.unread = agent.inbox.flatMap((message) => (message.kind === "result" ? message.from : []));
  if (late.length > 0) agent.inbox = agent.inbox.filter((message) => !isSteer(message));

  if (agent.item && (ending.isCutShort || exhausted || outage || keepsClaim)) cutItemShort(state, agent);
  // A map has a guard of its own.
  if (agent.item) return;
  const { failures, worstStreak } = state.turn;
  if (status === "completed") failures[agent.kind] = 0;
  // One that never started, or that met an outage, is no fault of its kind.
  if (status === "failed" && !run.after && !outage) failures[agent.kind] = (failures[agent.kind] ?? 0) + 1;
  worstStreak[agent.kind] = Math.max(worstStreak[agent.kind] ?? 0, failures[agent.kind] ?? 0);
}

export function dismiss(agent: Agent): void {
  Object.assign(runOf(agent), { holdsClaim: false, exhausted: undefined, outage: undefined });
}
