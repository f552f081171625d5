// The shape of the fleet's state, and the questions that everyone asks of it. Plain JSON, so it can be sent.

import type { InboxMessage, ResultId } from "../conversation.ts";
import type {
  Batch,
  Citations,
  Job,
  Question,
  RunSpec,
  SessionReport,
  Source,
  Waiting,
  WorkspaceSnapshot,
  Worktree,
} from "../events.ts";
import { indexOfItem, type MapChange, type MapSpec, mapIdOf } from "../maps.ts";
import type { SessionOverrides } from "../overrides.ts";
import type { EndStatus, Status } from "../status.ts";
import { type Budget, noUsage, type Usage } from "../usage.ts";
import type { RemoteRun, Workflow } from "../workers.ts";

export const MAIN_REF = "main";

export interface Run extends RunSpec {
  /** Counts from 1 for each agent. */
  number: number;
  status: Status;
  waiting?: Waiting;
  /** A pause was asked for, and takes hold at the end of the step. */
  pausing: boolean;
  holdsClaim: boolean;
  /** Why it has been asked for a last report. */
  closing?: string;
  reason: string | null;
  result: string | null;
  exhausted?: Budget;
  /** It ended in an outage, and has neither been taken up nor given up since. */
  outage?: boolean;
  /** The models that it has fallen back from, in order. */
  formerModels?: string[];
  /** It was stopped by `/halt`. */
  halted?: boolean;
  isMap: boolean;
  activity: string;
  steps: number;
  usage: Usage;
  /** Its own tokens and those of the agents below it. */
  treeTokens: number;
  /** Time spent running, up to `clockAt`. */
  activeMs: number;
  clockAt: number;
  files: string[];
  /** Those changed by the agents below it. */
  filesBelow: string[];
  /** Those that changed while its commands ran, where another agent or the user may be the author. */
  uncertainFiles?: string[];
  /** Files in which a command of one agent replaced another's unseen work, where this run's agent is either. */
  overwrites?: { path: string; by: string; of: string }[];
  earlierReport?: string;
  jobs: string[];
  /** Those of a background session or a worker, whose jobs are its own. */
  commands?: SessionReport["commands"];
  /** The one that has it, or had it last. */
  worker?: string;
  sources: Source[];
  citations?: Citations;
  /** The runtime's verdicts on its answers, oldest first. */
  verdicts: { by: "check" | "schema"; passed: boolean; outcome: string; caveat?: string }[];
  /** Its worktree's changes are in its parent's workspace. */
  isMerged?: boolean;
  leftOut?: Batch["leftOut"];
  whyInstall?: string;
  /** The user has taken its changes back. */
  isUndone?: boolean;
  lateSteers: string[];
  /** Agents whose results were still in its inbox when it ended. */
  unread: string[];
}

export interface Agent {
  id: string;
  ref: string;
  kind: string;
  name?: string;
  depth: number;
  tools?: string[];
  runs: Run[];
  inbox: InboxMessage[];
  /** The live sub-agents whose results will come to its inbox. */
  childIds: string[];
  /** Of a main agent that took over the chat: the agent that went to the background, and the event at which it did. */
  predecessor?: { agent: string; seq: number };
  /** Until it is merged, over however many runs. */
  worktree?: Worktree;
  /** Over all its runs. That of a map is its items'. */
  usage: Usage;
  map?: MapState;
  /** Of an item: its map's id, and how long the map had been running when it started. */
  item?: { map: string; index: number; startedMs: number };
  /** Of a remote agent or map: the one that is open, and how many it has had. */
  workflow?: Workflow;
  workflowCount?: number;
  /** While the store may hold more of one of its runs. */
  remote?: RemoteRun;
}

export interface MapState extends Pick<MapChange, "output" | "isTrial"> {
  /** The event that created it. */
  seq: number;
  spec: MapSpec;
  /** The first item that has never started, and the one at which to stop. */
  next: number;
  limit: number;
  concurrency: number;
  /** The items to run again: so many, of those that had ended before the event `seq`, from the index `from` on. */
  retry?: { left: number; from: number; seq: number };
  /** The items that have started and have no row yet: those at work or winding up, and those that go on when the map does. */
  activeIds: string[];
  cutShortIds: string[];
  counts: Record<EndStatus, number>;
  /** How many have failed since the last that completed, and why the latest did. */
  failuresInARow: number;
  lastFailure?: string;
  /** What the tries that have ended took, which projections go by. */
  sample: { count: number; ms: number; usage: Usage };
}

export interface FleetState {
  sessionId: string;
  /** The workspace. */
  cwd: string;
  /** Where a private session keeps its documents. */
  ownFolder?: string;
  /** The id of the session whose `start_session` made this one. */
  starter?: string;
  seq: number;
  /** The agent in the foreground. */
  mainId: string;
  agents: Record<string, Agent>;
  /** Every sub-agent and map, oldest first, and the maps alone. A map's items are in neither. */
  subagentIds: string[];
  mapIds: string[];
  /** The sub-agents, maps and items whose run has not ended, in queue order. */
  liveIds: string[];
  /** The live sub-agents that are paused, and those that are proxies for a background session. */
  pausedIds: string[];
  proxyIds: string[];
  /** The agents and maps that have a workflow open. */
  workflowOwnerIds: string[];
  /** The sub-agents that hold a claim, and those of them that have ended. */
  holderIds: string[];
  haltedIds: string[];
  /** The ids of the sub-agents and maps, by ref and by name, in lower case. */
  names: Record<string, string>;
  /** The run that each call started, by `callKey`. */
  spawns: Record<string, { agent: string; run: number }>;
  jobs: Record<string, Job>;
  jobCount: number;
  /** The background jobs and agents on the task board. */
  board: string[];
  questions: Record<string, Question>;
  /** Answers that the asking call has yet to use. */
  answers: Record<string, string | null>;
  /** One that is under way. */
  batch?: Batch & { agent: string };
  /** By `fileKey`: who last changed each file and to what, what it was before that agent began, and which other agent changed it before. */
  writers: Record<string, { agent: string; hash: string | null; base?: string | null; earlier?: string }>;
  /** By root: the latest snapshot that an event has named. */
  snapshots: Record<string, WorkspaceSnapshot>;
  choices: SessionOverrides;
  /** The model that has answered the main agent. The session keeps it, unless `choices` names one. */
  model?: string;
  grants: string[];
  /** The name that the user has given the session. */
  title?: string;
  /** The ids of the user's latest messages, and the keys of their latest commands. */
  received: string[];
  /** Since the user last wrote: runs started, each kind's failures in a row, and the rules that skills have granted. */
  turn: { runs: number; failures: Record<string, number>; worstStreak: Record<string, number>; grants?: string[] };
  usage: Usage;
  /** The cost of the requests whose price is known. */
  spentUsd: number;
  /** In tokens. */
  longestReply: number;
}

// Keys come from models and users, so no record may inherit `constructor` or `__proto__`.
const emptyRecord = <Value>(): Record<string, Value> => Object.create(null);

export const newTurn = (): FleetState["turn"] => ({ runs: 0, failures: emptyRecord(), worstStreak: emptyRecord() });

export const emptyFleet = (): FleetState => ({
  sessionId: "",
  cwd: "",
  seq: 0,
  mainId: "",
  agents: emptyRecord(),
  subagentIds: [],
  mapIds: [],
  liveIds: [],
  pausedIds: [],
  proxyIds: [],
  workflowOwnerIds: [],
  holderIds: [],
  haltedIds: [],
  names: emptyRecord(),
  spawns: emptyRecord(),
  jobs: emptyRecord(),
  jobCount: 0,
  board: [],
  questions: emptyRecord(),
  answers: emptyRecord(),
  writers: emptyRecord(),
  snapshots: emptyRecord(),
  choices: {},
  grants: [],
  received: [],
  turn: newTurn(),
  usage: noUsage(),
  spentUsd: 0,
  longestReply: 0,
});

/** For a state that has been through JSON. */
export function reviveFleet(state: FleetState): FleetState {
  const records = ["agents", "names", "spawns", "jobs", "questions", "answers", "writers", "snapshots"] as const;
  for (const record of [...records.map((key) => state[key]), state.turn.failures, state.turn.worstStreak])
    Object.setPrototypeOf(record, null);
  return state;
}

export const isConfined = ({ ownFolder, choices }: FleetState): boolean => ownFolder !== undefined && !choices.computer;

/** The model that the session is bound to, whatever the settings say by now. */
export const boundModel = ({ choices, model }: Pick<FleetState, "choices" | "model">): string | undefined =>
  choices.model ?? model;

export const callKey = (agentId: string, callId: string): string => `${agentId}/${callId}`;

export function agentOf(state: FleetState, id: string): Agent {
  const agent = state.agents[id] ?? standInFor(state, id);
  if (!agent) throw new Error(`no agent has the id ${id}`);
  return agent;
}

/** A finished item has left the state, but files and jobs may still name it. This has its name and place, and no more. */
function standInFor({ agents }: FleetState, id: string): Agent | undefined {
  const map = agents[mapIdOf(id)];
  if (!map?.map) return undefined;
  const { description, model, maxSteps } = runOf(map);
  const run = newRun({ parent: map.id, by: "map", description, model, background: false, maxSteps }, 1, 0);
  return { ...newItem(map, id, 0), runs: [Object.assign(run, { status: "stopped" })] };
}

export function newItem({ id: map, ref, kind, depth, tools }: Agent, id: string, startedMs: number): Agent {
  const item = { map, index: indexOfItem(id), startedMs };
  return {
    id,
    ref: `${ref}.${item.index}`,
    kind,
    depth,
    tools,
    runs: [],
    inbox: [],
    childIds: [],
    usage: noUsage(),
    item,
  };
}

export const newRun = (spec: RunSpec, number: number, at: number): Run => ({
  number,
  status: "queued",
  pausing: false,
  holdsClaim: false,
  isMap: false,
  reason: null,
  result: null,
  activity: "",
  steps: 0,
  usage: noUsage(),
  treeTokens: 0,
  activeMs: 0,
  clockAt: at,
  files: [],
  filesBelow: [],
  jobs: [],
  sources: [],
  verdicts: [],
  lateSteers: [],
  unread: [],
  // Last, because V8 gives each object that starts with a spread a hidden class of its own, which is slow and large.
  ...spec,
});

/** The latest run. Only a main agent that nobody has written to has none. */
export function runOf(agent: Agent): Run {
  const run = agent.runs.at(-1);
  if (!run) throw new Error(`${agent.ref} has not run`);
  return run;
}

export const runNumbered = (agent: Agent, number: number): Run => agent.runs[number - 1] ?? runOf(agent);

const LIVE: ReadonlySet<Status | undefined> = new Set(["queued", "running", "waiting", "paused"] as const);

export const hasEnded = (status: Status): status is EndStatus => !LIVE.has(status);
export const isLive = (agent: Agent): boolean => LIVE.has(agent.runs.at(-1)?.status);
/** Its workflow has started it already, so here it waits for neither a slot nor a claim, and holds none. */
export const isRemoteItem = ({ remote, by }: Run): boolean => remote === true && by === "map";
export const mainOf = (state: FleetState): Agent => agentOf(state, state.mainId);
export const subagentsOf = (state: FleetState): Agent[] => state.subagentIds.map((id) => agentOf(state, id));
export const liveSubagents = (state: FleetState): Agent[] => state.liveIds.map((id) => agentOf(state, id));

/** The main agent if it is at work, then the live sub-agents. */
export const liveAgents = (state: FleetState): Agent[] => [mainOf(state)].filter(isLive).concat(liveSubagents(state));

export const liveChildren = (state: FleetState, id: string): Agent[] =>
  agentOf(state, id).childIds.map((child) => agentOf(state, child));

/** Whether any agent is paused or halted. If none is, every wait ends without the user. */
export const hasHeldAgents = ({ pausedIds, haltedIds }: FleetState): boolean => pausedIds.length + haltedIds.length > 0;

/** The agent, its parent, and so on up to the main agent. */
export function lineageOf(state: FleetState, id: string): Agent[] {
  const agent = agentOf(state, id);
  const parent = agent.runs.at(-1)?.parent;
  return parent ? [agent, ...lineageOf(state, parent)] : [agent];
}

/** The agent in whose worktree this one works: itself, or one above it. Undefined in the session's own workspace. */
export const isolatorOf = (state: FleetState, id: string): Agent | undefined =>
  lineageOf(state, id).find(({ worktree, runs }) => worktree || (runs.at(-1)?.isolated && !runs.at(-1)?.isMerged));

export const rootOf = (state: FleetState, id: string): string => isolatorOf(state, id)?.worktree?.root ?? state.cwd;

/** Tells a file of an agent's worktree from the one of that name in the workspace. */
export function fileKey(state: FleetState, id: string, name: string): string {
  const root = rootOf(state, id);
  return root === state.cwd || name.startsWith("/") ? name : `${root}/${name}`;
}

/** Leaves out those from before a `/reset`. */
export const subagentsInChat = (state: FleetState): Agent[] =>
  subagentsOf(state).filter(({ id }) => lineageOf(state, id).at(-1)?.id === state.mainId);

export const activeMsOf = (run: Run, now: number): number =>
  run.activeMs + (run.status === "running" ? Math.max(0, now - run.clockAt) : 0);

export const questionsForUser = (state: FleetState): Question[] =>
  Object.values(state.questions).filter(({ to }) => to === "person");

export function runOfResult(state: FleetState, id: ResultId): Run {
  const agent = agentOf(state, id.from);
  return runNumbered(agent, id.run);
}
