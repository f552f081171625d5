import { Pause, Play, RotateCw, Square } from "lucide-react";
import type { ReactNode } from "react";
import { type Agent, failuresOf, finishedOf, isLive, mapOf, runOf } from "../../../../protocol/index.ts";
import { counted, formatCount } from "../../../../text/index.ts";
import { AgentChanges } from "../fleet/agent-changes.tsx";
import { Control } from "../fleet/control.tsx";
import { useSession } from "../session/context.ts";
import { passingFocusTo } from "../ui/keyboard.ts";
import { Problem } from "../ui/notices.tsx";
import { useAction } from "../ui/use-action.ts";

const passFocus = passingFocusTo(
  (row) => row.querySelector("button") ?? row.closest("article, .panel")?.querySelector("button") ?? null,
);

export function MapControls({ agent }: { agent: Agent }): ReactNode {
  const session = useSession();
  const action = useAction();
  const [map, run] = [mapOf(agent), runOf(agent)];
  const [failures, left] = [failuresOf(map), map.spec.total - finishedOf(map)];
  const isAtWork = isLive(agent) && run.status !== "paused";
  // What several items' commands changed at once is not listed as the map's.
  const mayHaveChanges = run.filesBelow.length > 0 || map.spec.isolated || session.state.jobCount > 0;

  const control = (verb: string, label: string, icon: ReactNode) => (
    <Control
      ref={passFocus}
      onPress={() =>
        action.isBusy || action.run(() => session.send({ type: "input", text: `/map ${verb} ${agent.ref}` }))
      }
    >
      {icon} {label}
    </Control>
  );

  // A retry also goes on with what was cut short, which costs money, so the label says so.
  const retry =
    map.next < map.limit ? `Retry ${formatCount(failures)} and resume` : `Retry ${counted(failures, "item")}`;
  const canResume = run.status === "paused" || left > 0 || Boolean(map.retry?.left);
  return (
    <>
      <div className="row map-controls">
        {isAtWork ? control("pause", "Pause", <Pause />) : canResume && control("resume", "Resume", <Play />)}
        {!isAtWork && failures > 0 && control("retry", retry, <RotateCw />)}
        {isLive(agent) && control("stop", "Stop", <Square />)}
        {mayHaveChanges && <AgentChanges agent={agent} />}
      </div>
      <Problem text={action.problem} />
    </>
  );
}
