import type { Chat } from "./chat.ts";
import type { Bot } from "./context.ts";

/** What the handling of one update has at hand. */
export interface Turn {
  bot: Bot;
  chat: Chat;
  /** To be called before anything that must not happen twice. */
  commit(): void;
}
