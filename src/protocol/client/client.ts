import type { Command, Reply } from "../commands.ts";
import { isDurable, type SessionEvent } from "../events.ts";
import type { FleetState } from "../state/fleet.ts";
import { foldFleet } from "../state/fold-fleet.ts";

export type Update = { type: "snapshot"; state: FleetState } | SessionEvent;

export interface WatchOptions {
  /** A person is there to answer questions and approvals. */
  attended: boolean;
}

/** All that a surface can do with a session, whatever lies between them. */
export interface Client {
  /** Rejects with a `FlotillaError` when the command is refused. */
  request(command: Command): Promise<Reply>;
  /** Delivers a snapshot, then every later event with no gap or repeat. Returns the function that ends it. */
  watch(listener: (update: Update) => void, options: WatchOptions): () => void;
}

export interface Mirror {
  /** Changes in place as events arrive. */
  readonly state: FleetState;
  stop(): void;
}

/** Keeps a copy of the fleet's state. `onEvent` sees each event once the copy includes it. */
export function mirror(
  client: Client,
  options: WatchOptions,
  onEvent: (event: SessionEvent, state: FleetState) => void,
): Promise<Mirror> {
  return new Promise((resolve) => {
    let state: FleetState;
    const stop = client.watch((update) => {
      if (update.type === "snapshot") {
        state = update.state;
        resolve({ state, stop: () => stop() });
        return;
      }
      if (isDurable(update)) foldFleet(state, update);
      onEvent(update, state);
    }, options);
  });
}
