import type { ReactNode } from "react";
import { describeEstimate, describeSpend, mapReasonOf, placeOf } from "../../../../display/index.ts";
import {
  type Agent,
  activeMsOf,
  type FleetState,
  finishedOf,
  mapOf,
  questionsForUser,
  runOf,
  tokensOf,
} from "../../../../protocol/index.ts";
import { capitalized, formatClock, formatCount, formatDuration, oneLine } from "../../../../text/index.ts";
import { displayStatusOf } from "../fleet/display-status.ts";
import { StatusIcon, toneOf } from "../fleet/status-icon.tsx";
import { Warning } from "../session/banners.tsx";
import { useSession } from "../session/context.ts";
import { Problem } from "../ui/notices.tsx";
import { useNow } from "../ui/time.ts";

/** The map's task and status, then what it has cost and will cost. */
export function MapSummary({ agent }: { agent: Agent }): ReactNode {
  const session = useSession();
  const [map, run] = [mapOf(agent), runOf(agent)];
  const status = displayStatusOf(session, agent);
  const isTicking = run.status === "running" && session.isActive;
  const now = useNow(isTicking);
  const ms = agent.runs.reduce((sum, each) => sum + (isTicking ? activeMsOf(each, now) : each.activeMs), 0);
  const place = placeOf(session.state, agent);
  const hasSpent = tokensOf(agent.usage) > 0 || finishedOf(map) > 0;
  return (
    <span className="summary">
      <StatusIcon status={status} />
      <span className="summary-title">
        <span className="ref">{agent.ref}</span>
        <b>{oneLine(run.description)}</b>
      </span>
      <span className="summary-kind badge plain clip">map of {oneLine(agent.kind, 24)}</span>
      <span className={`summary-status toned ${toneOf(status)}`}>{capitalized(status)}</span>
      <span className="summary-foot">
        <span className="summary-gist">
          {place && `${capitalized(place)} · `}
          {hasSpent ? describeSpend(agent) : describeEstimate(agent)}
        </span>
        <span className="summary-figures">
          {formatCount(finishedOf(map))} of {formatCount(map.spec.total)} ·{" "}
          {(isTicking ? formatClock : formatDuration)(ms)}
        </span>
      </span>
    </span>
  );
}

function whyOf(state: FleetState, agent: Agent): string {
  if (questionsForUser(state).some((question) => question.agent === agent.id))
    return "It waits for your approval to run the rest.";
  return runOf(agent).status === "queued" ? "" : (mapReasonOf(agent) ?? "");
}

/** Why it waits, or has paused or stopped. */
export function MapReason({ agent }: { agent: Agent }): ReactNode {
  const { state } = useSession();
  const run = runOf(agent);
  const text = capitalized(oneLine(whyOf(state, agent), 1000));
  if (!text) return null;
  if (run.status === "failed") return <Problem text={text} />;
  const isTrouble = run.status === "paused" ? run.reason !== null : run.exhausted !== undefined;
  return isTrouble ? <Warning text={text} /> : <p className="muted small">{text}</p>;
}
