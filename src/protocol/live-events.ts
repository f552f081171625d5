// What a session publishes besides its durable events. None of it is stored, so it is no part of the journal's format.

import type { DurableEvent } from "./events.ts";
import type { ChatMode, PermissionMode } from "./overrides.ts";
import type { SlashCommand } from "./slash/table.ts";
import type { Budget } from "./usage.ts";

/** What a status line needs besides the fleet's state. */
export interface Overview {
  model: string;
  /** The share of its context window that the main agent's conversation takes. Only an open session knows it. */
  contextUsed?: number;
  permissions: PermissionMode;
  maxConcurrent: number;
  /** What `maxConcurrent` would be in each chat mode. */
  maxConcurrentByMode: Record<ChatMode | "off", number>;
  budget: Budget;
}

export type LiveEvent =
  | { type: "text_delta" | "reasoning_delta"; agent: string; text: string }
  | { type: "output_delta"; agent: string; call: string; text: string }
  /** A request failed and will be sent again: what it streamed is void. */
  | { type: "retrying"; agent: string; attempt: number; reason: string }
  /** What a model in this process does before it writes. Empty once that is over. */
  | { type: "stage_changed"; agent: string; stage: string }
  | { type: "overview_changed"; overview: Overview }
  | { type: "commands_changed"; commands: SlashCommand[] }
  | { type: "warning"; text: string };

export type SessionEvent = DurableEvent | LiveEvent;

export const isDurable = (event: SessionEvent): event is DurableEvent => "seq" in event;
