// Where remote work is. A worker names itself, so its name is foreign text.

import {
  type Agent,
  agentOf,
  type FleetState,
  FOR_A_WORKER,
  hasEnded,
  isLive,
  itemIdOf,
  type MapRow,
  mapOf,
  type Run,
  reasonOf,
  runOf,
} from "../protocol/index.ts";
import { counted, joinWithAnd, oneLine, tailOf } from "../text/index.ts";

const MAX_SHORT_NAME = 18;

/** What a model is told of a tool's `remote` argument. */
export const REMOTE_DESCRIPTION =
  "Run on another machine, on a copy of the files that is merged back when it completes. It has no ignored files, and cannot delegate";

export const workerName = (worker: string | undefined): string => oneLine(worker ?? "", 80);

/** For a column. Hosts differ at the end of their first label, so that is kept, with the process id. */
export function shortWorker(worker: string | undefined): string {
  const name = workerName(worker).replace(/^([^.]*[^.\d][^.]*)\.[^:]*/, "$1");
  return name.length > MAX_SHORT_NAME ? `…${tailOf(name, MAX_SHORT_NAME - 1)}` : name;
}

export const awaitsWorker = ({ remote, waiting }: Run): boolean =>
  remote === true && waiting?.text === FOR_A_WORKER.text;

/** The one that has the run now, or that it ended on. */
export const workerOf = (run: Run): string =>
  run.status === "queued" || run.status === "paused" || awaitsWorker(run) ? "" : workerName(run.worker);

/** The state also knows whether a live item has left the worker that its row names. */
export function workerOfRow({ agents }: FleetState, map: Agent, row: MapRow): string {
  const item = row.status !== "pending" && agents[itemIdOf(map.id, row.index)];
  return item ? workerOf(runOf(item)) : workerName(row.worker);
}

export const isAtWorker = (agent: Agent): boolean =>
  !agent.map && runOf(agent).remote === true && runOf(agent).status === "running";

/** The runs of a remote map's items that have begun and not finished. */
export const remoteItemsOf = (state: FleetState, agent: Agent): Run[] =>
  runOf(agent).remote ? mapOf(agent).activeIds.map((id) => runOf(agentOf(state, id))) : [];

/** As in `on build-3:4127`, or for a map `on 2 workers`. Empty for local work, and for a run that no worker has. */
export function placeOf(state: FleetState, agent: Agent, run: Run = runOf(agent)): string {
  if (!run.remote) return "";
  if (!agent.map) return workerOf(run) && `on ${workerOf(run)}`;
  const { size } = new Set(hasEnded(run.status) ? [] : remoteItemsOf(state, agent).map(workerOf).filter(Boolean));
  return size > 0 ? `on ${counted(size, "worker")}` : "on workers";
}

/** With a space before it, to follow a word. */
export function placeAfter(state: FleetState, agent: Agent, run?: Run): string {
  const place = placeOf(state, agent, run);
  return place && ` ${place}`;
}

/** A remote map counts as running before any worker has begun an item. */
export const isUnbegun = (map: Agent): boolean => map.workflow?.next === 0 && runOf(map).status === "running";

export const mapReasonOf = (map: Agent): string | null =>
  isUnbegun(map) ? "waiting for a worker" : reasonOf(runOf(map));

/** Whether it goes on while its session is closed. */
export function isLeftToWorkers(agent: Agent): boolean {
  if (!agent.workflow?.isStarted || agent.workflow.isClosing || !isLive(agent)) return false;
  const { status, pausing } = runOf(agent);
  return status !== "paused" && !pausing;
}

/** A sentence on what goes on while the session is closed, or nothing. */
export function describeLeftToWorkers(state: FleetState): string {
  const left = state.workflowOwnerIds.map((id) => agentOf(state, id)).filter(isLeftToWorkers);
  const maps = left.flatMap(({ map, ref }) => (map ? `the map ${ref}` : []));
  const agents = left.flatMap(({ map, ref }) => (map ? [] : ref));
  const names = [...(agents.length > 4 ? [counted(agents.length, "agent")] : agents), ...maps];
  return names.length > 0 ? `The workers go on with ${joinWithAnd(names)}.` : "";
}
