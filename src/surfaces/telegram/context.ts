// What the bot is given from outside, and what its parts share.
import type { Hub } from "../../protocol/index.ts";
import type { BotAddress, TelegramClient } from "./client.ts";
import type { BotFile, Store } from "./store.ts";

export interface BotFlags {
  pair?: boolean;
  deleteWebhook?: boolean;
}

/** All that the bot needs from outside. */
export interface BotSetup extends BotAddress, BotFlags {
  allowUsers: readonly number[];
  hub: Hub;
  /** The workspace of the sessions that it starts. */
  cwd: string;
  claimFile(botId: number): BotFile;
  download(url: URL, mostBytes: number, signal: AbortSignal): Promise<Buffer>;
  /** These two tell whoever started the bot. */
  say(text: string): void;
  warn(text: string): void;
  interrupted: AbortSignal;
}

/** What the parts of a running bot share. */
export interface Bot extends BotSetup {
  username: string;
  client: TelegramClient;
  store: Store;
  stopping: AbortSignal;
  withoutToken(text: string): string;
  /** Ends the bot, for a fault that no one chat can get around. */
  fail(error: unknown): void;
}
