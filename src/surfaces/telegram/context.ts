import type { Memory } from "./memory.ts";
import type { BotSetup } from "./setup.ts";
import type { Wire } from "./wire.ts";

/** What the parts of a running bot share. */
export interface Bot extends BotSetup {
  username: string;
  wire: Wire;
  memory: Memory;
  stopping: AbortSignal;
  /** Ends the bot, for a fault that no one chat can get around. */
  fail(error: unknown): void;
}
