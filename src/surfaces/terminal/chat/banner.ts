import { counted, type FleetState, liveAgents, mainOf, oneLine } from "../../../protocol/index.ts";
import type { Item } from "../page/items.ts";
import { accent, bold, dim } from "../tty/style.ts";

export function bannerFor(state: FleetState, version: string): Item {
  const { kind } = mainOf(state);
  return {
    type: "banner",
    lines: [
      `${accent(bold("Flotilla"))} ${dim(`${version} · ${kind} · ${oneLine(state.cwd, 300)}`)}`,
      dim("/ commands · @ files · ? keys"),
    ],
  };
}

export const KEYS: readonly (readonly [string, string])[] = [
  ["Enter", "Send. While the agent works, it is delivered at its next step"],
  ["Shift+Enter, Ctrl+J", "New line"],
  ["↑", "What you sent before"],
  ["Tab", "Complete a /command or an @file"],
  ["Esc", "Interrupt the main agent; sub-agents go on"],
  ["↓ ←", "Select the fleet list: Enter opens, p pauses, s stops, x hides"],
  ["1-9", "Open that agent. What you type there steers it"],
  ["Ctrl+O", "Show every output and diff in full"],
  ["Shift+Tab", "Programming mode: off, plan, execute"],
  ["Ctrl+C", "Clear the prompt; twice at an empty one, quit"],
];

/** Nothing, unless work is left unfinished. */
export function farewellFor(state: FleetState): string[] {
  const unfinished = liveAgents(state).length;
  if (unfinished === 0) return [];
  return [
    "",
    `${counted(unfinished, "agent")} had not finished. Nothing is lost. To go on:`,
    `  flotilla -c   (or --resume ${state.sessionId.slice(0, 8)})`,
  ];
}
