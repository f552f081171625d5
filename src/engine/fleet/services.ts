// What the fleet needs from its session. Each answer is the one in force at that moment.

import type { Agent, Budget, Definition, Delegation, Ending, Job, NewEvent } from "../../protocol/index.ts";
import type { AgentConfig, Host, Ledger } from "../loop/index.ts";
import type { Guards, Reservation, SandboxPolicy, SessionPermissions, Slots } from "../policy/index.ts";

export interface Limits extends Slots, Guards {
  timeoutMs: number;
  outageTimeoutMs: number;
  /** Null for no limit. */
  personTimeoutMs: number | null;
  agentTimeoutMs: number;
  budget: Budget;
}

/** Who takes a task, and with what. */
export interface Assignment {
  kind: string;
  depth: number;
  tools?: string[];
  model: string;
  warning?: string;
  maxSteps: number;
  maxPages?: number;
  /** One that is from a file, and that the agent does not have yet. */
  definition?: Definition;
  paths?: string[];
}

/** The background sessions that this one starts. */
export interface Sessions {
  /** Why a session that asks for a pane gets none, if that is known beforehand. */
  whyNoPane(): string | undefined;
  /** Takes the place of the loop for an agent that stands in for one. */
  relay(host: Host): Promise<void>;
  /** Has the session stop its work. */
  cancel(agent: Agent): void;
}

export interface Worktrees {
  /** Throws unless this parent's sub-agents can have one. */
  checkPossible(parent: Agent): void;
  open(host: Host): Promise<void>;
  /**
   * `mayApply` is asked at the very last moment. If it says no, this resolves with the paths, and has changed nothing.
   * It rejects if there is no merging, or if `mayApply` throws, and says where the work is kept.
   */
  merge(host: Host, mayApply: (paths: string[]) => boolean): Promise<string[] | undefined>;
}

export interface Surroundings {
  readonly worktrees: Worktrees;
  /** No agent takes a step before the servers are ready, so that all of them get the same tools. */
  readonly mcp: { readonly isReady: boolean; ready(signal: AbortSignal): Promise<void> };
  readonly ledger: Ledger;
  readonly sessions: Sessions;
  limits(): Limits;
  /** In the workspace of that agent. */
  permissions(agent: string): SessionPermissions;
  /** Whether a person is there to ask. */
  isAttended(): boolean;

  sessionModel(): string;
  /** The next model of the `fallback` setting that this run can use. */
  fallbackFor(agent: Agent): string | undefined;
  /** These models have answered this session, if not this process. */
  recallAnswers(models: ReadonlySet<string>): void;
  /** Reads again what may have changed since the main agent's last turn. */
  beginTurn(signal: AbortSignal): Promise<void> | undefined;
  kindOf(delegation: Delegation): string;
  findKinds(query?: string): string;
  definitionOf(agent: Agent): Definition;
  /** Throws if the kind, the model or the size of the brief will not do. */
  assign(parent: Agent, delegation: Delegation, resumed?: Agent): Assignment;
  configFor(agent: Agent): AgentConfig;
  /** What changes too often for the system prompt: the folder, date, mode and scope. */
  environmentNote(agent: Agent): string;

  allowAlways(rules: readonly string[]): void;
  runCheck(
    agent: Agent,
    command: string,
    signal: AbortSignal,
    sandboxPolicy?: SandboxPolicy,
  ): Promise<{ end: NonNullable<Job["end"]>; output: string }>;
  /** Tries the OS sandbox, the first time. */
  sandboxWorks(): Promise<boolean>;
  hasUncommitted(agent: string, paths: readonly string[]): Promise<boolean>;
  spill(name: string, text: string): string;
}

/** The fleet, as one of its workers sees it. */
export interface Crew {
  readonly around: Surroundings;
  readonly reservations: Reservation[];
  /** Agents that the user wants compacted before their next step. */
  readonly toCompact: Set<string>;
  end(agent: Agent, ending: Ending, before?: readonly NewEvent[]): void;
  admit(newcomer?: string): void;
}
