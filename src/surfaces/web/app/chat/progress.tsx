import type { ReactNode } from "react";
import { namesOf, outageOf, progressOf } from "../../../../display/index.ts";
import {
  activeMsOf,
  type EndStatus,
  FAILURES,
  isLive,
  liveChildren,
  mainOf,
  runOf,
} from "../../../../protocol/index.ts";
import { formatClock } from "../../../../text/index.ts";
import { AT_WORK, describeCount, statusCountsOf, totalOf } from "../fleet/counted-agents.ts";
import type { DisplayStatus } from "../fleet/display-status.ts";
import { fleetFilterOf, openFromFleet } from "../fleet/fleet-filter.ts";
import { Spinner, StatusIcon, toneOf } from "../fleet/status-icon.tsx";
import { useSession } from "../session/context.ts";
import { panelOf } from "../session/overlays.ts";
import { useNow } from "../ui/time.ts";

/** The line above the composer: what the main agent is doing or waiting on, and how its fleet stands. */
export function Progress(): ReactNode {
  const session = useSession("fleet");
  const { state, view, isActive } = session;
  useSession(state.mainId);
  const main = mainOf(state);
  const run = isActive && isLive(main) ? runOf(main) : undefined;
  const now = useNow(run?.status === "running");
  const working = isActive ? liveChildren(state, main.id) : [];
  const outage = isActive && run?.status !== "running" && outageOf(state);
  return (
    <div className="progress">
      {run && (run.status === "running" ? <Spinner /> : <StatusIcon status={run.status} />)}
      <span className="clip" role="status">
        {outage ||
          (run ? progressOf(view, main) : working.length > 0 && `Waiting for ${namesOf(working)} in the background`)}
      </span>
      {run?.status === "running" && <span>{formatClock(activeMsOf(run, now))}</span>}
      <FleetCounts />
    </div>
  );
}

/** Those at work, and then those that did not complete, which stay until they are resumed. */
function FleetCounts(): ReactNode {
  const session = useSession("fleet");
  const counts = statusCountsOf(session);
  const mark = (status: DisplayStatus) => {
    const count = totalOf(counts, status);
    return (
      count > 0 && (
        <span key={status} className={`mark ${toneOf(status)}`}>
          {describeCount(count, status)}
        </span>
      )
    );
  };
  const atWork = (session.isActive ? AT_WORK : (["paused"] as const)).map(mark).filter(Boolean);

  function jumpTo(status: EndStatus): void {
    const [first, ...others] = counts.filter((each) => each.status === status);
    fleetFilterOf(session).set(status);
    if (first && others.length === 0) openFromFleet(session, first.agent);
    else panelOf(session).set("fleet");
  }

  function showAll(): void {
    fleetFilterOf(session).set("all");
    panelOf(session).set("fleet");
  }

  return (
    <div className="fleet-counts">
      {atWork.length > 0 && (
        <button type="button" title="Show the fleet" onClick={showAll}>
          {atWork}
        </button>
      )}
      {FAILURES.filter((status) => totalOf(counts, status) > 0).map((status) => (
        <button key={status} type="button" title={`Show the ${status} agents`} onClick={() => jumpTo(status)}>
          {mark(status)}
        </button>
      ))}
    </div>
  );
}
