// The one message that shows the fleet at work.
import { activityOf, formatUsage } from "../../display/index.ts";
import { agentOf, isLive, runOf, type Status, type View } from "../../protocol/index.ts";
import { oneLine } from "../../text/index.ts";
import { partsOf } from "./markup/parts.ts";
import { bold, plain } from "./markup/spans.ts";
import type { ChatRecord } from "./store.ts";

export interface Progress {
  html: string;
  /** All of its agents have ended. */
  isLast: boolean;
  kept: NonNullable<ChatRecord["progress"]>;
}

const MAX_ROWS = 12;

/** In the order in which they are listed. */
export const STATUS_ICONS: Record<Status, string> = {
  waiting: "⏳",
  running: "▶️",
  paused: "⏸",
  queued: "🕓",
  failed: "❌",
  incomplete: "⚠️",
  stopped: "⏹",
  completed: "✅",
};

export function progressMessage(view: View, kept: Progress["kept"]): Progress {
  const agents = kept.agents.map((id) => agentOf(view.state, id));
  const groups = Object.keys(STATUS_ICONS)
    .map((status) => ({ status, members: agents.filter((agent) => runOf(agent).status === status) }))
    .filter(({ members }) => members.length > 0);
  const rows = groups
    .flatMap(({ members }) => members)
    .slice(0, MAX_ROWS)
    .flatMap((agent) => {
      const { status, description } = runOf(agent);
      const activity = isLive(agent) ? oneLine(activityOf(view, agent), 60) : "";
      const doing = { text: activity && ` · ${activity}`, tags: ["i"] };
      return [plain(`\n${STATUS_ICONS[status]} ${agent.ref} ${oneLine(description, 50)}`), doing];
    });
  const more = agents.length > MAX_ROWS ? `\n+ ${agents.length - MAX_ROWS} more` : "";
  const tally = groups.map(({ status, members }) => `${members.length} ${status}`).join(", ");
  const [html = ""] = partsOf([
    bold(`Fleet: ${tally}`),
    ...rows,
    plain(`${more}\n${formatUsage(view.state.usage)} in all`),
  ]);
  return { html, isLast: !agents.some(isLive), kept };
}
