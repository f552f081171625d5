// What the loop leaves to the fleet. It is the one seam between them, and the loop calls it for every kind of agent alike.
import type { Agent } from "../../protocol/index.ts";
import type { Model } from "../models/index.ts";
import type { Permissions } from "../policy/index.ts";
import type { AgentConfig } from "./config.ts";
import type { RunContext } from "./run-context.ts";
import type { Action, Authorization, CallSite } from "./tool.ts";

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
  authorize(run: RunContext, site: CallSite, action: Action): Promise<Authorization>;
  /** On a worker: resolves once another worker could go on from here, and rejects if one already has. */
  checkpoint?(before: "step" | "effect"): Promise<void>;
  /** Judges the answer. It ends the run, unless the agent has more to do or a message has come meanwhile. */
  conclude(run: RunContext, answer: string): Promise<void>;
}
