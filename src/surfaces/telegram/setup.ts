import type { Agent } from "node:http";
import type { Hub } from "../../protocol/index.ts";

export interface BotAddress {
  token: string;
  apiRoot: string;
  agent?: Agent;
}

export interface BotFlags {
  pair?: boolean;
  deleteWebhook?: boolean;
}

/** Where the bot keeps what must outlive it. No other process has it meanwhile. */
export interface BotFile {
  path: string;
  read(): string | undefined;
  write(text: string): void;
  release(): void;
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
