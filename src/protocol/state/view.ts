// All that a surface shows of a session.

import { isDurable, type Overview, type SessionEvent } from "../live-events.ts";
import type { SlashCommand } from "../slash/table.ts";
import type { FleetState } from "./fleet.ts";
import { foldFleet } from "./fold-fleet.ts";
import { foldTranscripts, type Transcripts } from "./transcript.ts";

export interface View {
  state: FleetState;
  /** Empty, and with no overview, unless transcripts were asked for. */
  transcripts: Transcripts;
  overview?: Overview;
  /** The user's skills and command files. */
  commands?: SlashCommand[];
}

export function foldView(view: View, event: SessionEvent): void {
  const { state, transcripts } = view;
  if (event.type === "overview_changed") view.overview = event.overview;
  if (event.type === "commands_changed") view.commands = event.commands;
  if (isDurable(event)) foldFleet(state, event);
  foldTranscripts(transcripts, event, state);
}
