import {
  type Agent,
  type EndStatus,
  FAILURES,
  type FleetState,
  failuresOf,
  isLive,
  liveSubagents,
  runOf,
  subagentsInChat,
} from "../../../../protocol/index.ts";
import { formatCount } from "../../../../text/index.ts";
import type { LiveSession } from "../session/live-session.ts";
import { type DisplayStatus, displayStatusOf } from "./display-status.ts";

/** The most urgent first. */
export const AT_WORK: readonly DisplayStatus[] = ["needs you", "running", "waiting", "queued", "paused"];
export const ENDS: readonly EndStatus[] = ["completed", ...FAILURES];

export interface StatusCount {
  /** The id of the sub-agent, or of the map that has the items. */
  agent: string;
  status: DisplayStatus;
  count: number;
}

/** The live sub-agents as the page counts them. A map runs no model, so it counts only while it has no item at work. */
export const countedAgents = (state: FleetState): Agent[] =>
  liveSubagents(state).filter(({ map }) => !map?.activeIds.length);

/** Each sub-agent of the chat counts once, by its latest run, and so does each item that has started. */
export function statusCountsOf(session: LiveSession): StatusCount[] {
  const live = countedAgents(session.state).map((agent) => ({
    agent: agent.item?.map ?? agent.id,
    status: displayStatusOf(session, agent),
    count: 1,
  }));
  return [...live, ...subagentsInChat(session.state).flatMap(endsOf)];
}

function endsOf(agent: Agent): StatusCount[] {
  const { id, map } = agent;
  const { status } = runOf(agent);
  const own = isLive(agent) ? [] : [{ agent: id, status, count: 1 }];
  if (!map) return own;
  const items = ENDS.map((end) => ({ agent: id, status: end, count: map.counts[end] })).filter(
    ({ count }) => count > 0,
  );
  // A map that did not complete is counted itself only if none of its items has failed.
  return status === "completed" || failuresOf(map) > 0 ? items : [...items, ...own];
}

export const totalOf = (counts: readonly StatusCount[], ...statuses: DisplayStatus[]): number =>
  counts.reduce((sum, { status, count }) => sum + (statuses.includes(status) ? count : 0), 0);

export const describeCount = (count: number, status: DisplayStatus): string =>
  `${formatCount(count)} ${count > 1 && status === "needs you" ? "need you" : status}`;
