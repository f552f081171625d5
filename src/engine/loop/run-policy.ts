// What the loop leaves to the fleet. It is the one seam between them, and the loop calls it for every kind of agent alike.
import type { Agent, HookVerdict } from "../../protocol/index.ts";
import type { Model } from "../models/index.ts";
import type { Effects, Permissions } from "../policy/index.ts";
import type { AgentConfig } from "./config.ts";
import type { RunContext } from "./run-context.ts";
import type { Action, Authorization, CallSite, ToolResult } from "./tool.ts";

/** Each rejects if a hook has ended the run. */
export interface LoopHooks {
  beforeCall(run: RunContext, site: CallSite, action: Action): Promise<HookVerdict>;
  afterCall(run: RunContext, site: CallSite, action: Action, result: ToolResult): Promise<void>;
  afterCompaction(run: RunContext): Promise<void>;
}

export interface RunPolicy {
  /** The model, prompt and tools that are in force at this moment. */
  configFor(agent: Agent): AgentConfig;
  /** What changes too often for the system prompt: the folder, date, mode and scope. */
  environmentNote(agent: Agent): string;
  /** The next model of the `fallback` setting that this run can use. */
  fallbackFor(agent: Agent): string | undefined;
  /** Whether the user has asked for compaction since this was last called. */
  takeCompactionRequest(agent: Agent): boolean;
  /** Sets budget aside for a request, and returns what gives it back. Ends the run if there is none left. */
  reserve(run: RunContext, model: Model, inputTokens: number): Promise<() => void>;
  permissionsOf(agent: Agent): Permissions;
  /** Resolves once the action may run. Rejects with the reason if it may not. */
  authorize(run: RunContext, site: CallSite, action: Action, verdict?: HookVerdict): Promise<Authorization>;
  /** Of the folders that a call has worked in, those instructions that the agent does not have. */
  instructionsFor(agent: Agent, effects: Effects): { name: string; text: string }[];
  /** Unset in a session that has none. */
  hooks?: Promise<LoopHooks>;
  /** On a worker: resolves once another worker could go on from here, and rejects if one already has. */
  checkpoint?(before: "step" | "effect"): Promise<void>;
  /** Judges the answer. It ends the run, unless the agent has more to do or a message has come meanwhile. */
  conclude(run: RunContext, answer: string): Promise<void>;
}
