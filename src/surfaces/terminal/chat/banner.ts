// The banner at the start of a chat, and the message at its exit.

import { describeLeftToWorkers, describeProgress, isLeftToWorkers } from "../../../display/index.ts";
import { type FleetState, liveAgents, mainOf, runOf } from "../../../protocol/index.ts";
import { capitalized, counted, joinWithAnd, oneLine, shortId } from "../../../text/index.ts";
import type { Item } from "../page/items.ts";
import { accent, bold, dim } from "../tty/style.ts";

export function bannerFor(state: FleetState, version: string): Item {
  const { kind } = mainOf(state);
  return {
    type: "banner",
    lines: [
      `${accent(bold("Flotilla"))} ${dim(`${version} · ${kind} · ${oneLine(state.cwd, 300)}`)}`,
      ...(state.title ? [bold(oneLine(state.title))] : []),
      dim("/ commands · @ files · ! shell · ? keys"),
    ],
  };
}

/** Nothing, unless work is left unfinished. */
export function exitMessageFor(state: FleetState): string[] {
  const remote = describeLeftToWorkers(state);
  const live = liveAgents(state).filter((agent) => !isLeftToWorkers(agent));
  const sessions = live.filter((agent) => runOf(agent).session);
  const maps = live.filter(({ map }) => map);
  const agents = live.filter(({ item }) => !item).length - sessions.length - maps.length;
  const unfinished = [
    ...(agents > 0 ? [counted(agents, "agent")] : []),
    ...maps.map((map) => `the map ${map.ref} (${describeProgress(map)})`),
  ];
  if (unfinished.length + sessions.length === 0 && !remote) return [];
  return [
    "",
    ...sessions.map(({ ref, id }) => `The session of ${ref} works on. To join it: flotilla attach ${shortId(id)}`),
    ...(remote ? [remote] : []),
    unfinished.length > 0
      ? `${capitalized(joinWithAnd(unfinished))} had not finished. Nothing is lost. To go on:`
      : "To collect the results:",
    `  flotilla -c   (or --resume ${shortId(state.sessionId)})`,
    ...maps.flatMap((map) => (runOf(map).status === "paused" ? `  /map resume ${map.ref}   (it is paused)` : [])),
  ];
}
