// The line above the prompt that says what its agent is doing, and the one below that shows the session's status.

import { isAtWorker, liveTokens, outageOf, progressOf } from "../../../display/index.ts";
import {
  type Agent,
  activeMsOf,
  isLive,
  liveSubagents,
  type Overview,
  runOf,
  tokensOf,
  type View,
} from "../../../protocol/index.ts";
import { counted, formatClock, formatCompact, formatUsd, oneLine } from "../../../text/index.ts";
import { clip, joinFitting, spread, widthOf, wrapHanging } from "../tty/lines.ts";
import { attention, dim, statusStyle } from "../tty/style.ts";

const MIN_NAME_LENGTH = 14;
const MIN_TITLE_LENGTH = 10;

export function drawProgress(view: View, agent: Agent, hints: readonly string[], width: number): string[] {
  const run = isLive(agent) ? runOf(agent) : undefined;
  const outage = agent.id === view.state.mainId && run?.status !== "running" && outageOf(view.state);
  if (outage) return ["", ...wrapHanging(attention("! "), attention(outage), width)];
  if (!run) return [];
  const { sign, style } = statusStyle(run.status);
  const headline = clip(`${sign} ${progressOf(view, agent)}`, width);
  const details = [
    ...(run.status === "running" ? [formatClock(activeMsOf(run, Date.now()))] : []),
    `${formatCompact(liveTokens(view, agent))} tokens`,
    ...hints,
  ];
  return ["", style(headline) + dim(joinFitting(["", ...details], width - widthOf(headline)))];
}

export function drawStatus({ state }: View, overview: Overview, width: number): string {
  const { model, permissions, maxConcurrent, contextUsed = 0, budget } = overview;
  const { code, mode } = state.choices;
  const running = liveSubagents(state).filter(
    (agent) => runOf(agent).status === "running" && !runOf(agent).session && !runOf(agent).remote && !agent.map,
  ).length;
  // These take no slot here.
  const remote = state.workflowOwnerIds.length > 0 ? liveSubagents(state).filter(isAtWorker).length : 0;
  const jobs = Object.values(state.jobs).filter(({ background, end }) => background && !end).length;
  const outOf = (used: string, limit: string | false) => (limit ? `${used}/${limit}` : used);
  const partsWith = (hasUnits: boolean, name: string) =>
    [
      oneLine(name),
      [permissions, mode, code !== "off" && code].filter(Boolean).join(" "),
      `${running}/${maxConcurrent}${hasUnits ? " agents" : ""}`,
      remote > 0 && `${remote} remote`,
      jobs > 0 && counted(jobs, "job"),
      `${Math.ceil(contextUsed * 100)}%${hasUnits ? " context" : ""}`,
      outOf(formatCompact(tokensOf(state.usage)), budget.tokens !== null && formatCompact(budget.tokens)) +
        (hasUnits ? " tokens" : ""),
      (state.spentUsd > 0 || budget.usd !== null) &&
        outOf(formatUsd(state.spentUsd), budget.usd !== null && formatUsd(budget.usd)),
    ].filter((part) => typeof part === "string");
  const shortName = oneLine(model.replace(/^.*\//, ""));
  const roomForName = (hasUnits: boolean) => width - 2 - widthOf(partsWith(hasUnits, "").join(" · "));
  const hasUnits = roomForName(true) >= Math.min(widthOf(shortName), MIN_NAME_LENGTH);
  const name =
    widthOf(model) <= roomForName(hasUnits) ? model : clip(shortName, Math.max(MIN_NAME_LENGTH, roomForName(hasUnits)));
  const status = `  ${joinFitting(partsWith(hasUnits, name), width - 2)}`;
  const roomForTitle = width - widthOf(status) - 3;
  const title = roomForTitle >= MIN_TITLE_LENGTH ? clip(oneLine(state.title ?? ""), roomForTitle) : "";
  return dim(spread(status, title, width));
}
