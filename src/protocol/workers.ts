// Runs that workers do. The session that started them lists each as an ordinary agent, and copies in what it has done.

import type { Budget, Usage } from "./usage.ts";

/** One Temporal workflow. It sees to a list of runs: the items of a map, or the one run of a remote agent. */
export interface Workflow {
  /** Also the name of its folder in the store. */
  id: string;
  /** The run of its map or agent that opened it. */
  run: number;
  total: number;
  /** The first of its runs that this session has not taken up. */
  next: number;
  /** Unset if its agents need no files. */
  base?: WorkflowBase;
  /** What it may spend, on top of what its map or agent had used before. */
  share: Budget;
  usageBefore: Usage;
  /** Temporal has it. */
  isStarted?: boolean;
  /** Nothing more is to run, and what has is being collected. */
  isClosing?: boolean;
}

/** The parent's files that its runs start from, in the session's own git directory. */
export interface WorkflowBase {
  commit: string;
  tree: string;
  /** The workspace's place within the tree. */
  prefix: string;
}

/** How far the session has read what workers stored of one run. */
export interface RemoteRun {
  /** The run's number, and its place in its workflow's list. */
  run: number;
  position: number;
  checkpoints: number;
  /** The files as of the last of those. */
  tree?: string;
}

export type WorkerEvent =
  | { type: "workflow_opened"; agent: string; workflow: Workflow }
  | { type: "workflow_changed"; agent: string; change: Partial<Pick<Workflow, "share" | "isStarted" | "isClosing">> }
  | { type: "workflow_closed"; agent: string }
  /** Null once all of the run has been collected. */
  | { type: "remote_changed"; agent: string; remote: RemoteRun | null };
