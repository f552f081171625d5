import type { ReactNode } from "react";
import { namesOf, outageOf, progressOf } from "../../../../display/index.ts";
import { activeMsOf, isLive, liveChildren, liveSubagents, mainOf, runOf } from "../../../../protocol/index.ts";
import { formatClock } from "../../../../text/index.ts";
import { standingOf } from "../fleet/standing.ts";
import { Spinner, StatusIcon, toneOf } from "../fleet/status-icon.tsx";
import { useSession } from "../session/context.ts";
import { panelOf } from "../session/overlays.ts";
import { useNow } from "../ui/time.ts";

const COUNTED = ["needs you", "running", "waiting", "queued", "paused"] as const;

/** The line above the composer: what the main agent is doing or waiting on, and how its fleet stands. */
export function Progress(): ReactNode {
  const session = useSession("fleet");
  const { state, view, isMoving } = session;
  useSession(state.mainId);
  const main = mainOf(state);
  const run = isMoving && isLive(main) ? runOf(main) : undefined;
  const now = useNow(run?.status === "running");
  const working = isMoving ? liveChildren(state, main.id) : [];
  const outage = isMoving && run?.status !== "running" && outageOf(state);
  const standings = isMoving ? liveSubagents(state).map((agent) => standingOf(session, agent)) : [];
  return (
    <div className="progress">
      {run && (run.status === "running" ? <Spinner /> : <StatusIcon status={run.status} />)}
      <span className="clip" role="status">
        {outage ||
          (run ? progressOf(view, main) : working.length > 0 && `Waiting for ${namesOf(working)} in the background`)}
      </span>
      {run?.status === "running" && <span>{formatClock(activeMsOf(run, now))}</span>}
      {standings.length > 0 && (
        <button type="button" title="Show the fleet" onClick={() => panelOf(session).set("fleet")}>
          {COUNTED.map((standing) => {
            const count = standings.filter((each) => each === standing).length;
            return (
              count > 0 && (
                <span key={standing} className={`mark ${toneOf(standing)}`}>
                  {count} {count > 1 && standing === "needs you" ? "need you" : standing}
                </span>
              )
            );
          })}
        </button>
      )}
    </div>
  );
}
