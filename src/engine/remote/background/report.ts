// What a background session's state comes to for its proxy.
import {
  type Agent,
  type Budget,
  commandsIn,
  type Ending,
  type FleetState,
  isLive,
  mainOf,
  type NewEvent,
  type Run,
  reasonOf,
  runOf,
  tokensOf,
} from "../../../protocol/index.ts";
import { counted } from "../../../text/index.ts";

/** What it has spent that the starter has not counted yet. */
export function usageEvents({ id, usage: known }: Agent, { usage }: FleetState): NewEvent[] {
  if (tokensOf(usage) <= tokensOf(known)) return [];
  const more = {
    inputTokens: usage.inputTokens - known.inputTokens,
    outputTokens: usage.outputTokens - known.outputTokens,
    costUsd: usage.costUsd === null ? null : usage.costUsd - (known.costUsd ?? 0),
  };
  return [{ type: "usage_counted", agent: id, usage: more, cachedTokens: 0 }];
}

export function reportEvents(proxy: Agent, child: FleetState): NewEvent[] {
  const runs = Object.values(child.agents).flatMap((agent) => (agent.item ? [] : agent.runs));
  const earlierSteps = proxy.runs.slice(0, -1).reduce((sum, { steps }) => sum + steps, 0);
  const report = {
    activity: activityIn(child),
    steps: runs.reduce((sum, { steps }) => sum + steps, 0) - earlierSteps,
    files: [...new Set(runs.flatMap(({ files, filesBelow }) => [...files, ...filesBelow]))],
    commands: commandsIn(child),
  };
  const { activity, steps, files, commands = [] } = runOf(proxy);
  const isNews = JSON.stringify({ activity, steps, files, commands }) !== JSON.stringify(report);
  return [
    ...usageEvents(proxy, child),
    ...(isNews ? [{ type: "session_reported", agent: proxy.id, report } as const] : []),
  ];
}

function activityIn(child: FleetState): string {
  const main = mainOf(child);
  if (Object.values(child.questions).some(({ deadline }) => deadline === null)) return "needs you in its pane";
  if (child.liveIds.length > 0) return `has ${counted(child.liveIds.length, "agent")} at work`;
  if (!isLive(main)) return main.runs.length > 0 ? "waits for a message" : "";
  return (runOf(main).waiting && reasonOf(runOf(main))) || runOf(main).activity || "thinking";
}

/** One that ran out of its share goes on with a new one when the starter's `budget` is raised. */
export function endingOf({ status, reason, result, exhausted, outage }: Run, budget: Budget): Ending {
  const ended = status === "completed" || status === "failed" || status === "incomplete" ? status : "stopped";
  return { status: ended, reason, result, exhausted: exhausted && budget, outage };
}

export function overEvents(proxy: Agent): NewEvent[] {
  const { session } = runOf(proxy);
  return session ? [{ type: "terms_changed", agent: proxy.id, session: { ...session, isOver: true } }] : [];
}
