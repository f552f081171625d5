// A note beside the journal on how to reach its owner and how the work stands. It is a hint: the lock and the journal are the truth.

import { readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { replacePrivately } from "../os/index.ts";

/**
 * A `server`, or a process in the background, is joined by whoever else wants the session. A `script` has no person at it,
 * whoever looks in. A `teammate` is in a pane, and waits for its person without limit.
 */
export type Role = "server" | "script" | "teammate";

export interface Presence {
  /** Set while the session is open. Null if its owner could not make one. */
  socket?: string | null;
  /** That of its latest owner. */
  role?: Role;
  /** Its owner has left it to a process that is about to open it. */
  movingSince?: number;
  isWorking: boolean;
  asking: number;
  /** The number of the last event when this was written. */
  seq: number;
}

const pathIn = (folder: string): string => join(folder, "presence.json");

export function readPresence(folder: string): Presence {
  try {
    return JSON.parse(readFileSync(pathIn(folder), "utf8"));
  } catch {
    return { isWorking: false, asking: 0, seq: 0 };
  }
}

export function writePresence(folder: string, presence: Presence): void {
  try {
    replacePrivately(pathIn(folder), JSON.stringify(presence), { flush: false });
    // This is `catalogVersion`.
    utimesSync(join(folder, "..", ".."), new Date(), new Date());
  } catch {
    // A full disk is reported by the journal.
  }
}
