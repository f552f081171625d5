// The parts of one session, as the fleet and the commands use them.
import type { AgentConfigs, AgentSetup } from "../agents/index.ts";
import type { Worktrees } from "../changes/index.ts";
import type { Hooks } from "../hooks/index.ts";
import type { Ledger, Role } from "../journal/index.ts";
import type { Tool } from "../loop/index.ts";
import type { McpServers } from "../mcp/index.ts";
import { type Limits, limitsOf } from "../settings/index.ts";
import type { Workspaces } from "../workspace/index.ts";
import type { Starter, Worker } from "./remote.ts";

/** All that is settled before a journal is touched. */
export interface SessionSetup extends AgentSetup {
  toolNames: readonly string[];
  ownTools: readonly Tool[];
  /** The session has no part that exists only in this process. */
  isPortable: boolean;
  role?: Role;
  worker?: Worker;
}

export interface SessionServices {
  readonly setup: SessionSetup;
  readonly ledger: Ledger;
  readonly agents: AgentConfigs;
  readonly workspaces: Workspaces;
  readonly worktrees: Worktrees;
  readonly mcp: McpServers;
  readonly starter: Starter;
  /** Unset in a session that has none. */
  readonly hooks?: Promise<Hooks>;
}

/** The limits in force at this moment. */
export function limitsIn({ setup, ledger }: Pick<SessionServices, "setup" | "ledger">): Limits {
  const { choices, starter } = ledger.state;
  const limits = limitsOf(setup.configuration, choices, setup.request.autoConcurrency);
  // A teammate waits for as long as it takes, and a worker leaves the time to its starter.
  if (setup.role === "teammate" || setup.worker) return { ...limits, personTimeoutMs: null };
  // The session that started this one keeps the time, for whoever it asks.
  return starter
    ? { ...limits, personTimeoutMs: Math.max(limits.personTimeoutMs ?? 0, limits.agentTimeoutMs) }
    : limits;
}
