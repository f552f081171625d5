import {
  capitalized,
  counted,
  formatClock,
  formatCompact,
  formatDuration,
  oneLine,
  withoutMarkup,
} from "../../../../text/index.ts";
import "./summary.css";
import type { ReactNode } from "react";
import {
  activityOf,
  isResumption,
  liveTokens,
  type RunId,
  shortWorker,
  splitReason,
  workerOf,
} from "../../../../display/index.ts";
import { activeMsOf, hasEnded, tokensOf } from "../../../../protocol/index.ts";
import { useNow } from "../ui/time.ts";
import { displayStatusOf } from "./display-status.ts";
import { StatusIcon, toneOf } from "./status-icon.tsx";
import { type FollowedRun, useRun } from "./use-run.ts";

/** The agent's name and status, then what it is doing and what it has used. */
export function AgentSummary(id: RunId): ReactNode {
  const followed = useRun(id);
  const { session, agent, run, entries } = followed;
  const displayStatus = displayStatusOf(session, agent, run);
  const isTicking = run.status === "running" && session.isActive;
  const now = useNow(isTicking);
  const tokens = hasEnded(run.status) ? tokensOf(run.usage) : liveTokens(session.view, agent);
  const time = isTicking ? formatClock(activeMsOf(run, now)) : formatDuration(run.activeMs);
  const worker = shortWorker(workerOf(run));
  const gist = [
    run.isUndone && "Its changes were undone",
    worker && `On ${worker}`,
    displayStatus !== "unfinished" && summaryOf(followed),
  ];
  const actions = entries.filter(({ type }) => type === "call").length;
  return (
    <span className="summary">
      <StatusIcon status={displayStatus} />
      <span className="summary-title">
        <span className="ref">{agent.ref}</span>
        <b>{run.parent === null ? "Main agent" : oneLine(run.description)}</b>
      </span>
      <span className="summary-kind badge plain clip">{oneLine(agent.kind, 24)}</span>
      <span className={`summary-status toned ${toneOf(displayStatus)}`}>{capitalized(displayStatus)}</span>
      <span className="summary-foot">
        <span className="summary-gist clip">{gist.filter(Boolean).join(" · ")}</span>
        <span className="summary-figures">
          {isResumption(agent, run.number) && `Run ${run.number} · `}
          {run.session ? counted(run.steps, "step") : counted(actions, "action")} · {formatCompact(tokens)} tokens ·{" "}
          {time}
        </span>
      </span>
    </span>
  );
}

function summaryOf({ session, agent, run }: FollowedRun): string {
  if (hasEnded(run.status)) return oneLine(splitReason(run).reason || withoutMarkup(run.result?.slice(0, 400) ?? ""));
  if (run.pausing) return "Pauses at the end of this step";
  const activity = activityOf(session.view, agent);
  return capitalized(
    /^(for|by) /.test(activity) ? `${run.status === "paused" ? "paused" : "waiting"} ${activity}` : activity,
  );
}
