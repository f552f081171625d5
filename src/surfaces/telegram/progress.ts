// The one message that shows the fleet and its maps at work.
import { activityOf, formatUsage, placeOf } from "../../display/index.ts";
import { type Agent, agentOf, isLive, runOf, type View } from "../../protocol/index.ts";
import { counted, oneLine } from "../../text/index.ts";
import { STATUS_ICONS } from "./icons.ts";
import { mapProgress } from "./maps.ts";
import { partsOf } from "./markup/parts.ts";
import { bold, plain, type Span } from "./markup/spans.ts";
import type { ChatRecord } from "./store.ts";

export interface Progress {
  html: string;
  /** All of its agents have ended. */
  isLast: boolean;
  kept: NonNullable<ChatRecord["progress"]>;
}

const MAX_ROWS = 12;
const MAX_MAPS = 4;

export function progressMessage(view: View, kept: Progress["kept"]): Progress {
  const all = kept.agents.map((id) => agentOf(view.state, id));
  const agents = all.filter(({ map }) => !map);
  const maps = all.filter(({ map }) => map).sort((a, b) => Number(isLive(b)) - Number(isLive(a)));
  const sections = [
    ...maps.slice(0, MAX_MAPS).map((map) => mapProgress(view.state, map)),
    ...(maps.length > MAX_MAPS ? [[plain(`+ ${counted(maps.length - MAX_MAPS, "more map")}`)]] : []),
    ...(agents.length > 0 ? [fleetProgress(view, agents)] : []),
  ];
  const [html = ""] = partsOf(sections.flatMap((spans) => [plain("\n\n"), ...spans]).slice(1));
  return { html, isLast: !all.some(isLive), kept };
}

function fleetProgress(view: View, agents: readonly Agent[]): Span[] {
  const groups = Object.keys(STATUS_ICONS)
    .map((status) => ({ status, members: agents.filter((agent) => runOf(agent).status === status) }))
    .filter(({ members }) => members.length > 0);
  const rows = groups
    .flatMap(({ members }) => members)
    .slice(0, MAX_ROWS)
    .flatMap((agent) => {
      const { status, description } = runOf(agent);
      const activity = isLive(agent) ? oneLine(activityOf(view, agent), 60) : "";
      const doing = {
        text: [placeOf(view.state, agent), activity].map((part) => part && ` · ${part}`).join(""),
        tags: ["i"],
      };
      return [plain(`\n${STATUS_ICONS[status]} ${agent.ref} ${oneLine(description, 50)}`), doing];
    });
  const more = agents.length > MAX_ROWS ? `\n+ ${agents.length - MAX_ROWS} more` : "";
  const tally = groups.map(({ status, members }) => `${members.length} ${status}`).join(", ");
  return [bold(`Fleet: ${tally}`), ...rows, plain(`${more}\n${formatUsage(view.state.usage)} in all`)];
}
