// The session as the tools see it.
import { EventEmitter, once } from "node:events";
import { type Connection, type FleetState, isDurable, mirror } from "../../protocol/index.ts";
import { Delivery } from "./delivery.ts";
import { Receipts } from "./receipts.ts";

export interface SessionHandle {
  connection: Connection;
  state: FleetState;
  delivery: Delivery;
  /** Emits `change` after each event that is stored. */
  changes: EventEmitter;
  /** Aborted once the client has gone or the process is ending. That cancels every call, but stops no agent. */
  closing: AbortSignal;
}

export async function attachTo(
  connection: Connection,
  { folder, closing, warn }: { folder: string; closing: AbortSignal; warn(text: string): void },
): Promise<SessionHandle> {
  const changes = new EventEmitter().setMaxListeners(0);
  const { state, warnings } = await mirror(connection, { attended: false }, (event) => {
    if (event.type === "warning") warn(event.text);
    if (isDurable(event)) changes.emit("change");
  });
  for (const text of warnings) warn(text);
  return { connection, state, changes, closing, delivery: new Delivery(state, new Receipts(folder)) };
}

export async function until({ changes }: SessionHandle, condition: () => boolean, signal: AbortSignal): Promise<void> {
  while (!condition()) await once(changes, "change", { signal });
}
