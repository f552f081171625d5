import type { ReactNode } from "react";
import { namesOf, outageOf, progressOf } from "../../../../display/index.ts";
import { activeMsOf, isLive, liveChildren, mainOf, runOf } from "../../../../protocol/index.ts";
import { formatClock } from "../../../../text/index.ts";
import { countedAgents } from "../fleet/counted-agents.ts";
import { displayStatusOf } from "../fleet/display-status.ts";
import { Spinner, StatusIcon, toneOf } from "../fleet/status-icon.tsx";
import { useSession } from "../session/context.ts";
import { panelOf } from "../session/overlays.ts";
import { useNow } from "../ui/time.ts";

const COUNTED = ["needs you", "running", "waiting", "queued", "paused"] as const;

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
  const statuses = isActive ? countedAgents(state).map((agent) => displayStatusOf(session, agent)) : [];
  return (
    <div className="progress">
      {run && (run.status === "running" ? <Spinner /> : <StatusIcon status={run.status} />)}
      <span className="clip" role="status">
        {outage ||
          (run ? progressOf(view, main) : working.length > 0 && `Waiting for ${namesOf(working)} in the background`)}
      </span>
      {run?.status === "running" && <span>{formatClock(activeMsOf(run, now))}</span>}
      {statuses.length > 0 && (
        <button type="button" title="Show the fleet" onClick={() => panelOf(session).set("fleet")}>
          {COUNTED.map((displayStatus) => {
            const count = statuses.filter((each) => each === displayStatus).length;
            return (
              count > 0 && (
                <span key={displayStatus} className={`mark ${toneOf(displayStatus)}`}>
                  {count} {count > 1 && displayStatus === "needs you" ? "need you" : displayStatus}
                </span>
              )
            );
          })}
        </button>
      )}
    </div>
  );
}
