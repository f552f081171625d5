// All that a surface with many sessions needs of the engine.

import type { Connection } from "./client.ts";
import type { Command, Reply } from "./commands.ts";

export interface SessionListing {
  id: string;
  /** The name that the user gave it, or else the start of an early message. */
  title: string;
  cwd: string;
  updatedAt: number;
  /** It began with a folder of its own and no shell. */
  isPrivate: boolean;
  /** The folder that a private one has been given. */
  computer?: string;
  /** Some process has it open. */
  isLive: boolean;
  /** Some agent has not ended and is not paused. Unless the session is live, that work is waiting to go on. */
  isWorking: boolean;
  /** How many questions wait for a person. */
  asking: number;
  /** Why its journal cannot be read. */
  problem?: string;
}

/** The user's folder that it works in. A private chat's own folder is not one. */
export const folderOf = (session: { cwd: string; isPrivate?: boolean; computer?: string }): string | undefined =>
  session.isPrivate ? session.computer : session.cwd;

export interface Hub {
  /** Newest first, less those in which nothing has happened. */
  list(): SessionListing[];
  /** Those whose title, folder name and main conversation have all the words. */
  search(words: string): Promise<SessionListing[]>;
  /** It does not open a closed session. */
  rename(id: string, title: string): Promise<void>;
  /** Rejects if the session is at work, is open in another process, or has unmerged work. Resolves with what to tell the user. */
  delete(id: string): Promise<string>;
  /** The bytes of an image in a session's conversation, unless they are lost. */
  image(id: string, hash: string): Uint8Array | undefined;
  /** Throws unless the id or prefix is known. */
  find(id: string): SessionListing;
  /** Returns the id. With no `cwd` the session is private, and starts in the mode `standard`. */
  create(options: { cwd?: string }): Promise<string>;
  /**
   * A connection to a session that outlasts whichever process has it open, with a new snapshot at each change of owner.
   * Watching opens nothing. A command opens the session here if nobody has it. Throws unless the id or prefix is known.
   */
  follow(id: string): Connection;
  /** Stops the sessions that are open here. Their work goes on when they are next opened. */
  close(): Promise<void>;
}

export function requestOf(hub: Hub, id: string, command: Command, givenUp?: AbortSignal): Promise<Reply> {
  const session = hub.follow(id);
  givenUp?.addEventListener("abort", () => session.close());
  return session.request(command).finally(() => session.close());
}
