// Reaches a session that another process has open.
import { setTimeout as sleep } from "node:timers/promises";
import { type Connection, refusal } from "../../protocol/index.ts";
import { isOwned, readPresence } from "../journal/index.ts";
import { dial } from "./socket/dial.ts";

const PATIENCE_MS = 5000;
const RETRY_MS = 50;

/** Undefined if nobody has it open. An owner that is still opening it, or closing it, is waited for. */
export async function connectToOwner(folder: string): Promise<Connection | undefined> {
  const isMoving = () => Date.now() - (readPresence(folder).movingSince ?? 0) < PATIENCE_MS;
  // To look at the lock takes it for a moment, which could shut the new owner out.
  while (isMoving()) await sleep(RETRY_MS);
  for (const deadline = Date.now() + PATIENCE_MS; isOwned({ folder }); await sleep(RETRY_MS)) {
    const { socket } = readPresence(folder);
    const connection = socket && (await dial(socket));
    if (connection) return connection;
    if (Date.now() > deadline) throw refusal("Another process has this session open, but does not let others join.");
  }
  return undefined;
}
