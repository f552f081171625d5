// What the store holds of a workflow. Changing any of it takes a new `WORKER_FORMAT`.
import type {
  Ending,
  InboxMessage,
  NewEvent,
  Question,
  SessionOverrides,
  SessionReport,
  Waiting,
  WorkflowBase,
} from "../../protocol/index.ts";
import type { Amount, Rules } from "../policy/index.ts";
import type { Hook, Instructions, Settings, Skill } from "../settings/index.ts";
import type { WorkflowControls } from "./workflow/messages.ts";

/** What all of its runs have in common. */
export interface Manifest {
  sessionId: string;
  /** The parent's workspace, as the starter's machine names it. */
  cwd: string;
  model: string;
  /** Those that create the agents above the run, whose definitions and scopes bind it. */
  lineage: NewEvent[];
  parent: string;
  instructions: readonly Instructions[];
  skills: readonly Skill[];
  hooks: readonly Hook[];
  rules: Omit<Rules, "mode">;
  settings: Pick<Settings, "agents" | "effort" | "imports" | "worktree"> &
    Pick<Settings["subagents"], "inactivityTimeout" | "outageTimeout">;
  base?: Omit<WorkflowBase, "commit"> & { objectFormat: string };
}

/** One run, before any worker has had it. */
export interface Task {
  agent: string;
  ref: string;
  /** What the starter's journal has of the agent already. */
  history: NewEvent[];
  /** What the starter commits once a worker has begun it. */
  start: NewEvent[];
  /** Of unmerged work from an earlier run: the tree that it began at, the tree that it is, and a pack of both. */
  files?: { base: string; tree: string; pack: string };
}

/** How a run stands at one checkpoint. */
export interface RunStatus {
  /** Its files, if it has any. */
  tree?: string;
  /** The changes that the tree lacks, each with why. */
  leftOut?: string[];
  spent: Amount;
  longestReply: number;
  activeMs: number;
  questions: Question[];
  /** For its model. */
  waiting?: Waiting;
  /** Its next request, for which the workflow's share has no room. */
  needs?: Amount;
  /** The workers whose key for its model was refused, and that have left it to others. */
  refusedOn?: string[];
  /** No worker has it. */
  isParked?: boolean;
  ending?: Ending;
}

/** The journal's new events and the files' changes together. Its number can be taken only once, which fences off a lost worker. */
export interface Checkpoint {
  /** When Temporal scheduled the attempt that wrote it. The starter's own has none. */
  attemptAt?: number;
  events: NewEvent[];
  /** What has changed since the last, in base64. */
  pack?: string;
  /** Only what is new. Of `files`, those are only the new names. */
  report: Partial<Pick<SessionReport, "worker" | "files" | "commands">>;
  status: RunStatus;
}

export const INITIAL_STATUS: RunStatus = { spent: { tokens: 0, usd: 0 }, longestReply: 0, activeMs: 0, questions: [] };

/** The ending of a run that no worker is to go on with. The starter knows the reason. */
export const STOPPED = { status: "stopped", reason: null, result: null } as const;

/** What the starter has for one run. Each is kept here until a checkpoint shows that it has arrived. */
export interface RunControls {
  isPaused?: boolean;
  isStopped?: boolean;
  messages?: InboxMessage[];
  /** By question. */
  answers?: Record<string, string | null>;
}

export interface Controls extends WorkflowControls {
  /** Somebody may answer a question. */
  isAttended: boolean;
  choices: Required<Pick<SessionOverrides, "permissions">> & Pick<SessionOverrides, "code">;
  grants: string[];
  /** By position. */
  runs: Record<number, RunControls>;
}

export const isPausedBy = ({ until = Infinity, runs }: Controls, position: number): boolean =>
  position >= until || runs[position]?.isPaused === true;
