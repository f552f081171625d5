import type { ReactNode } from "react";
import { isAtWorker } from "../../../../display/index.ts";
import { liveSubagents, runOf } from "../../../../protocol/index.ts";
import { capitalized } from "../../../../text/index.ts";
import { useSession } from "../session/context.ts";
import { Problem } from "../ui/notices.tsx";
import { useAction } from "../ui/use-action.ts";

export function FleetControls(): ReactNode {
  const session = useSession("fleet");
  const action = useAction();
  const live = liveSubagents(session.state);
  const statuses = live.filter(({ item }) => !item).map((agent) => runOf(agent).status);
  // A map's items take slots, and the map takes none. Nor does remote work.
  const remote = live.filter(isAtWorker).length;
  const running = live.filter((agent) => !agent.map && runOf(agent).status === "running").length - remote;
  const slots = session.view.overview?.maxConcurrent;
  const control = (verb: string) => (
    <button
      type="button"
      className="button"
      onClick={() => action.run(() => session.send({ type: "input", text: `/agents ${verb} all` }))}
    >
      {capitalized(verb)} all
    </button>
  );
  if (statuses.length === 0) return null;
  return (
    <>
      <div className="row fleet-controls">
        <span className="muted small">
          {slots !== undefined && `${running} of ${slots} slots in use${remote > 0 ? `, ${remote} remote` : ""}`}
        </span>
        {control(statuses.every((status) => status === "paused") ? "resume" : "pause")}
        {control("stop")}
      </div>
      <Problem text={action.problem} />
    </>
  );
}
