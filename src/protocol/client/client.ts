import type { Command, Reply } from "../commands.ts";
import { isDurable, type Overview, type SessionEvent } from "../events.ts";
import type { FleetState } from "../state/fleet.ts";
import { foldFleet } from "../state/fold-fleet.ts";
import { foldTranscripts, type Transcripts } from "../state/transcript.ts";

export interface View {
  state: FleetState;
  /** Empty, and with no overview, unless transcripts were asked for. */
  transcripts: Transcripts;
  overview?: Overview;
}

export type Update = ({ type: "snapshot"; warnings: string[] } & View) | SessionEvent;

export interface WatchOptions {
  /** A person is there to answer questions and approvals. */
  attended: boolean;
  transcripts?: boolean;
}

/** All that a surface can do with a session, whatever lies between them. */
export interface Client {
  /** Rejects with a `FlotillaError` when the command is refused. */
  request(command: Command): Promise<Reply>;
  /** Delivers a snapshot, then every later event with no gap or repeat. Returns the function that ends it. */
  watch(listener: (update: Update) => void, options: WatchOptions): () => void;
}

export interface Connection extends Client {
  close(): Promise<void>;
  /** Resolves with the reason, once it has closed. */
  readonly closed: Promise<unknown>;
}

export function foldView(view: View, event: SessionEvent): void {
  const { state, transcripts } = view;
  if (event.type === "overview_changed") view.overview = event.overview;
  if (isDurable(event)) foldFleet(state, event);
  foldTranscripts(transcripts, event, state);
}

/** It changes in place as events arrive. */
export interface Mirror extends View {
  /** Those that the session opened with. */
  warnings: string[];
  stop(): void;
}

/** Keeps a copy of the session's state. `onEvent` sees each event once the copy includes it. */
export function mirror(
  client: Client,
  options: WatchOptions,
  onEvent: (event: SessionEvent, state: FleetState) => void,
): Promise<Mirror> {
  return new Promise((resolve) => {
    let view: Mirror;
    const stop = client.watch((update) => {
      if (update.type === "snapshot") {
        view = { ...update, stop: () => stop() };
        resolve(view);
        return;
      }
      if (options.transcripts) foldView(view, update);
      else if (isDurable(update)) foldFleet(view.state, update);
      onEvent(update, view.state);
    }, options);
  });
}
