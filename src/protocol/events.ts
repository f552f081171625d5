// Durable events are the journal's format: a new type, or a new meaning for an old one, takes a new format version.
// `agent`, `parent` and `successor` hold an agent's UUID. In stored names, a `letter` is an inbox message, and `choices`
// are the session's overrides.

import type { Block, CallResult, InboxMessage, JsonSchema, ReplyPart } from "./conversation.ts";
import type { Definition } from "./definition.ts";
import type { ImageRef } from "./images.ts";
import type { MapEvent } from "./maps.ts";
import type { SessionOverrides } from "./overrides.ts";
import type { EndStatus, LiveStatus } from "./status.ts";
import type { Budget, Usage } from "./usage.ts";
import type { WorkerEvent } from "./workers.ts";

export interface Waiting {
  on: "agents" | "answer" | "claim" | "model";
  /** Completes "waiting for …". */
  text: string;
  /** The agents that it waits for. */
  agents?: string[];
  until?: number;
  /** The model is down, and `until` is when it is given up on. */
  isOutage?: boolean;
}

export const FOR_A_WORKER: Waiting = { on: "model", text: "a worker" };

/** One piece of work for an agent: a turn of the main agent, or a delegated task. */
export interface RunSpec {
  /** Null for the main agent. */
  parent: string | null;
  /** The result of a run that a `program` started goes to that program instead of the parent, and that of a `map` to its row. */
  by: "user" | "agent" | "program" | "runtime" | "map";
  /** The parent's call that started it. */
  call?: string;
  description: string;
  model: string;
  background: boolean;
  maxSteps: number;
  maxTokens?: number;
  maxPages?: number;
  timeoutMs?: number;
  /** Its scope and claim, relative to the workspace. */
  paths?: string[];
  /** The user approved writing to `paths`. */
  approved?: boolean;
  warning?: string;
  /** The runs that must complete before this one starts. */
  after?: { agent: string; run: number }[];
  /** The command that decides whether the work is done. With `isApproved`, it has been put to the user. */
  check?: { command: string; isApproved: boolean };
  outputSchema?: JsonSchema;
  /** It works in a git worktree, which is merged when it completes. */
  isolated?: boolean;
  /** A worker does it. If it is `isolated`, the worktree is on that machine. */
  remote?: boolean;
  /** The work is done by a background session, whose id is the agent's. The agent is only its proxy. */
  session?: SessionTerms;
}

export interface SessionTerms {
  pane: boolean;
  /** What it may spend in this run. */
  share: Budget;
  /** The starter's own, as the session was last told of them. */
  under: Pick<SessionOverrides, "permissions" | "code"> & { budget: Budget };
  /** Nothing is at work in the session for this run any more. */
  isOver?: boolean;
}

export interface Ending {
  status: EndStatus;
  reason: string | null;
  result: string | null;
  /** The session's budget that it ran out of. It goes on when that is raised. */
  exhausted?: Budget;
  /** Its model could not be reached. It goes on when the session is continued. */
  outage?: boolean;
  /** Set by `/halt`. */
  keepsClaim?: boolean;
  /** Of an item: it ends only because its map does. */
  isCutShort?: boolean;
  citations?: Citations;
  /** A longer text that it wrote earlier in the run, such as a report before a last call or a failed check. */
  earlierReport?: string;
}

/** Links in a result that are not among the pages read. */
export interface Citations {
  /** In nothing that the agent was told. */
  unseen: string[];
  /** In its task, a search result or another page. */
  unopened: string[];
}

/** Something outside the workspace that a call really read. */
export interface Source {
  kind: "page" | "file";
  /** A URL, or a file's place on GitHub. */
  name: string;
  /** Where redirects led. */
  movedTo?: string;
}

export interface Question {
  id: string;
  agent: string;
  /** A `question` takes any text. An `approval` takes one of its options, and `no` may be followed by a reason. */
  kind: "question" | "approval";
  /** With no person there, the main agent gets a question. It never gets an approval. */
  to: "person" | "agent";
  text: string;
  /** The diff or command to approve. */
  detail?: string;
  options: string[];
  /** The rules that `session` and `always` would add. */
  rules?: string[];
  /** Null for a teammate, which waits for as long as it takes. */
  deadline: number | null;
}

export interface FileChange {
  path: string;
  /** Content hashes, null where there is no file. */
  before: string | null;
  after: string | null;
  /** As `lstat` gives them, where the file comes, goes, or changes its mode. */
  beforeMode?: number;
  afterMode?: number;
}

export interface Worktree {
  /** Its top folder, and the agent's workspace within that. */
  path: string;
  root: string;
  branch: string;
  /** The commit of the parent's state that it started from. */
  base: string;
  /** The time, and the latest event, when it was made. Format 1 has neither. */
  openedAt?: number;
  seq?: number;
  /** The files that have conflicted, from its top. Until `isBehind` is false, the parent's side of them is not in it. */
  conflicts?: string[];
  isBehind?: boolean;
  /** The tree that its files are about to become. */
  nextTree?: string;
  dependencies?: Dependencies;
}

/** A folder of the parent's, and the one that stands for it in a worktree. */
export interface Move {
  from: string;
  to: string;
}

/** What a worktree has been given besides its sources. */
export interface Dependencies {
  /** The checkout comes first, and then what was copied from outside it. */
  moves: Move[];
  /** The ignored files and folders that are not the agent's work, from the worktree's top. */
  provided: string[];
  /** A fingerprint of the packages in those, and when it was taken. */
  installed: string;
  readyAt: number;
  /** Goes ahead of an editable install in a Python that cannot be copied. */
  pythonPath?: string[];
  cargoTarget?: string;
  /** `worktree.setup` has yet to succeed. */
  awaitsSetup?: boolean;
}

/** The files of a workspace or a worktree at one moment, as a tree in the session's own git directory. */
export interface WorkspaceSnapshot {
  root: string;
  tree: string;
  /** The latest event, and the time, when it was begun. */
  seq: number;
  at: number;
}

/** What commands changed between two snapshots. */
export interface CommandChanges {
  /** The jobs that may have made them. If those belong to several agents, the author is not certain. */
  jobs: string[];
  changes: FileChange[];
  /** The jobs had been running for so long that the user is as likely an author. */
  mayBeUsers?: true;
  /** The work of other agents that they replaced or deleted, and that their author had not seen. */
  overwrote?: { path: string; agent: string }[];
}

/** The main agent's conversation is cut back to before one of the user's messages. */
export interface Rewind {
  /** The event that added that message to the conversation, and how many of the user's turns go. */
  toSeq: number;
  turns: number;
}

/** Changes to many files that are made all or none: an agent's worktree merged, its changes undone, or turns rewound. */
export interface Batch {
  purpose: "merge" | "undo" | "rewind";
  /** The workspace that is changed. */
  root: string;
  changes: FileChange[];
  /** Of a merge: the ignored files that it leaves out. `names` are moved to the folder, and `dropped` are too large to keep. */
  leftOut?: { names: string[]; folder: string; dropped?: string[] };
  /** Of a rewind: the event that it goes back to, what is committed with its end, and the runs whose changes it takes back. */
  fromSeq?: number;
  events?: NewEvent[];
  runs?: { agent: string; run: number }[];
  /** Of a merge: why dependencies need installing after it. */
  whyInstall?: string;
}

/** How much of one version of a file an agent has seen. */
export interface FileRead {
  path: string;
  hash: string;
  /** The lines seen from the top, unless it has seen them all. */
  lines?: number;
}

export interface CallEnd extends CallResult {
  /** Stands for the tool, arguments and result, to tell progress from a loop. */
  fingerprint?: string;
  /** The ids of the messages that this takes from the inbox. */
  letters?: string[];
  read?: FileRead;
  wrote?: FileRead;
  diff?: string;
  source?: Source;
  /** The section of a document that it wrote. */
  section?: { path: string; heading: string };
  /** Takes the place of the call's arguments in the model's context. */
  shortInput?: string;
  /** The model gets them in a message after the results, since not every provider takes one within a result. */
  images?: ImageRef[];
  /** The files of instructions that the agent is given with it. */
  instructions?: string[];
  /** Of a call that was refused before it started. */
  label?: string;
}

/** What the hooks on one occasion have said, taken together. */
export interface HookVerdict {
  decision?: "allow" | "ask" | "deny";
  reason?: string;
  /** Takes the place of a call's arguments. */
  input?: string;
  /** For the model. */
  context?: string;
  /** The run is to end, for this reason. */
  stop?: string;
}

export interface ProcessIdentity {
  pid: number;
  /** Tells the process from a later one with the same pid. */
  birth: string;
}

export interface Job {
  id: string;
  agent: string;
  command: string;
  background: boolean;
  sandboxed?: true;
  isHook?: true;
  process: ProcessIdentity;
  startedAt: number;
  /** The number of its agent's run. */
  run: number;
  /** The folder whose changes are watched for it. A command that only reads has none. */
  watchedRoot?: string;
  /** It may have changed files, and which is not known. */
  unwatched?: true;
  /** Files that changed while it ran, and that no snapshot holds. */
  unkept?: string[];
  end?: JobEnd;
}

export interface JobEnd {
  exitCode: number | null;
  /** What ended it, if it has no exit code. */
  reason?: string;
  /** The parts of its pipelines that failed, which its exit code does not show. */
  failedParts?: FailedPart[];
}

export interface FailedPart {
  command: string;
  exitCode: number;
}

/** What another process has done for a run: a background session for its proxy, or a worker. */
export interface SessionReport {
  activity: string;
  steps: number;
  files: string[];
  commands: Pick<Job, "command" | "background" | "sandboxed" | "end">[];
  worker: string;
  activeMs: number;
}

export type NewEvent =
  /** The `cwd` of a private session is its own. Until it is given a computer, it has no shell and no other file. */
  | { type: "session_started"; sessionId: string; cwd: string; follows?: string; isPrivate?: boolean; starter?: string }
  /** The last owner left work unfinished. Whatever was under way is queued again. */
  | { type: "session_recovered" }
  /** The process stood still for that long, or the clock was set. It counts toward no timeout. */
  | { type: "time_skipped"; ms: number }
  | { type: "session_renamed"; title: string }
  /** The slash command that was sent with this key has been carried out. */
  | { type: "command_ran"; key: string }
  | { type: "choices_changed"; choices: SessionOverrides }
  /** Those of a skill hold `forTurn`, which is until the user's next message. */
  | { type: "rules_granted"; rules: string[]; forTurn?: true }
  /** Nothing in its inbox so far wakes the main agent, and no agent goes on after a top-up. */
  | { type: "halted" }
  /** Ended agents let go of their claims, and will not go on after a top-up. */
  | { type: "agents_dismissed"; agents: string[] }
  | { type: "board_cleared" }
  /** A ref of `main` puts the agent in the foreground. `tools` narrows the workspace tools. */
  | { type: "agent_created"; agent: string; ref: string; kind: string; name?: string; depth: number; tools?: string[] }
  /** The main agent goes on as a sub-agent of its successor, which takes over the chat. */
  | {
      type: "agent_backgrounded";
      agent: string;
      ref: string;
      successor: string;
      model: string;
      description: string;
      timeoutMs: number;
    }
  /** The agent keeps to this, whatever becomes of the file that it is from. */
  | { type: "agent_defined"; agent: string; definition: Definition }
  | { type: "run_started"; agent: string; spec: RunSpec }
  | { type: "status_changed"; agent: string; status: LiveStatus; waiting?: Waiting; reason?: string }
  | { type: "pause_changed"; agent: string; pausing: boolean }
  | ({ type: "run_ended"; agent: string } & Ending)
  | { type: "letter_queued"; agent: string; letter: InboxMessage }
  | { type: "message_added"; agent: string; blocks: Block[] }
  /** Format 1 has no `model`. It is then the run's. */
  | { type: "replied"; agent: string; parts: ReplyPart[]; author: string; promptTokens: number; model?: string }
  /** The rest of the run is on a model from the `fallback` setting. */
  | { type: "fell_back"; agent: string; model: string }
  /**
   * Takes what a provider refuses out of the agent's conversation: the reasoning of all its replies, what it has been
   * told since the last of them, or the whole of this run.
   */
  | { type: "withdrawn"; agent: string; what: "reasoning" | "images" | "latest" | "run" }
  | { type: "usage_counted"; agent: string; usage: Usage; cachedTokens: number }
  /** `text` replaces the agent's conversation. */
  | { type: "compacted"; agent: string; text: string; images?: ImageRef[] }
  /** `letters` leave the inbox, since they belong to the turns that go. */
  | ({ type: "rewound"; agent: string; letters: string[] } & Rewind)
  | { type: "call_started"; agent: string; call: string; tool: string; label: string }
  | ({ type: "call_ended"; agent: string } & CallEnd)
  /** Journaled just before the change is made, so that recovery can tell whether it was. */
  | { type: "files_changed"; agent: string; call: string; changes: FileChange[] }
  | { type: "worktree_opened" | "worktree_changed"; agent: string; worktree: Worktree }
  /** One that has begun and not ended is finished, or taken back, when the session is next opened. */
  | { type: "batch_began"; agent: string; batch: Batch }
  | { type: "batch_ended"; agent: string; isMade: boolean }
  /** `on` is the id of a call, or `answer`. */
  | { type: "hooks_ran"; agent: string; on: string; verdict: HookVerdict }
  /** The runtime's verdict on an answer. `outcome` is how the check ended, or what does not fit the schema. */
  | { type: "answer_judged"; agent: string; by: "check" | "schema"; passed: boolean; outcome: string; caveat?: string }
  | {
      type: "job_started";
      agent: string;
      job: string;
      command: string;
      background: boolean;
      sandboxed?: true;
      isHook?: true;
      process: ProcessIdentity;
      snapshot?: WorkspaceSnapshot;
      unwatched?: true;
    }
  | ({ type: "changes_found"; snapshot: WorkspaceSnapshot } & CommandChanges)
  /** A snapshot failed while these jobs were running. With `paths`, only the changes to those files were lost. */
  | { type: "watch_lost"; jobs: string[]; paths?: string[] }
  | ({ type: "job_ended"; job: string } & JobEnd)
  | { type: "terms_changed"; agent: string; session: SessionTerms }
  | { type: "session_reported"; agent: string; report: Partial<SessionReport> }
  | { type: "question_asked"; question: Question }
  /** A null answer means that nobody gave one. */
  | { type: "question_closed"; question: string; answer: string | null }
  | MapEvent
  | WorkerEvent;

/** Every session begins with its start, its main agent and its overrides. */
export const EVENTS_AT_BIRTH = 3;

export type DurableEvent = NewEvent & { seq: number; at: number };
