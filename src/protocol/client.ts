import type { Command, Reply } from "./commands.ts";
import { isDurable, type SessionEvent } from "./live-events.ts";
import type { FleetState } from "./state/fleet.ts";
import { foldFleet } from "./state/fold-fleet.ts";
import { foldView, type View } from "./state/view.ts";

export interface Snapshot extends View {
  type: "snapshot";
  /** Those that the session opened with. */
  warnings: string[];
  /** No process has the session open, so whatever its state shows as under way is waiting to go on. */
  isClosed?: boolean;
}

export type Update = Snapshot | SessionEvent;

export interface WatchOptions {
  /** A person is there to answer questions and approvals. */
  attended: boolean;
  transcripts?: boolean;
  /** It stands for whoever started this session, and not for a person: it may `decline`, and is no reason to stay open. */
  isStarter?: boolean;
}

/** All that a surface can do with a session, whatever lies between them. */
export interface Client {
  /** Rejects with a `FlotillaError` when the command is refused. */
  request(command: Command): Promise<Reply>;
  /** Delivers a snapshot, then every later event with no gap or repeat. A later snapshot replaces all before it. Returns the function that ends it. */
  watch(listener: (update: Update) => void, options: WatchOptions): () => void;
}

export interface Connection extends Client {
  close(): Promise<void>;
  /** Resolves with the reason, once it has closed. */
  readonly closed: Promise<unknown>;
  /** Set where closing would stop the work. It closes too, but moves the work to a process of its own. */
  detach?(): Promise<void>;
}

/** It changes in place as events arrive. */
export interface Mirror extends Snapshot {
  stop(): void;
}

/** Keeps a copy of the session's state. `onEvent` sees each event, and `onReset` each later snapshot, once the copy has it. */
export function mirror(
  client: Client,
  options: WatchOptions,
  onEvent: (event: SessionEvent, state: FleetState) => void,
  onReset?: () => void,
): Promise<Mirror> {
  return new Promise((resolve) => {
    let view: Mirror | undefined;
    const stop = client.watch((update) => {
      if (update.type === "snapshot") {
        const isLater = view !== undefined;
        view = Object.assign(view ?? { stop: () => stop() }, { isClosed: false, overview: undefined }, update);
        resolve(view);
        if (isLater) onReset?.();
      } else if (view) {
        if (options.transcripts) foldView(view, update);
        else if (isDurable(update)) foldFleet(view.state, update);
        onEvent(update, view.state);
      }
    }, options);
  });
}
