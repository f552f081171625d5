import { type ReactNode, useRef } from "react";
import { isAtWorker } from "../../../../display/index.ts";
import { type Agent, agentOf, isLive, liveSubagents, runOf } from "../../../../protocol/index.ts";
import { formatCount } from "../../../../text/index.ts";
import { messageOf } from "../../../../util/index.ts";
import { useSession } from "../session/context.ts";
import type { LiveSession } from "../session/live-session.ts";
import { passingFocusTo } from "../ui/keyboard.ts";
import { Problem } from "../ui/notices.tsx";
import { useAction } from "../ui/use-action.ts";
import { Control } from "./control.tsx";

type Work = (signal: AbortSignal) => Promise<unknown>;

const passFocus = passingFocusTo((row) => row.querySelector("button"));

const isPaused = (agent: Agent): boolean => runOf(agent).status === "paused" || (isLive(agent) && runOf(agent).pausing);

export function FleetControls(): ReactNode {
  const session = useSession("fleet");
  const action = useAction();
  const latest = useRef<AbortController>(undefined);
  const { state } = session;
  const live = liveSubagents(state);
  // A map's items take slots, and the map takes none. Nor does remote work.
  const remote = live.filter(isAtWorker).length;
  const running = live.filter((agent) => !agent.map && runOf(agent).status === "running").length - remote;
  const slots = session.view.overview?.maxConcurrent;
  // A background session cannot be paused from here, and the items of a paused map go on with it.
  const canPause = live.some((agent) => !agent.item && !runOf(agent).session && !isPaused(agent));
  const paused = live.filter((agent) => isPaused(agent) && !(agent.item && isPaused(agentOf(state, agent.item.map))));

  function press(work: Work): void {
    // The resumes that are still to be sent would undo a pause.
    latest.current?.abort();
    latest.current = new AbortController();
    const { signal } = latest.current;
    void action.run(() => work(signal));
  }

  const all = (verb: string) => () => session.send({ type: "input", text: `/agents ${verb} all` });
  const control = (label: string, work: Work) => (
    <Control ref={passFocus} onPress={() => press(work)}>
      {label}
    </Control>
  );
  if (live.length === 0) return null;
  return (
    <>
      <div className="row fleet-controls">
        <span className="muted small">
          {slots !== undefined && `${running} of ${slots} slots in use${remote > 0 ? `, ${remote} remote` : ""}`}
        </span>
        <div className="row">
          {paused.length > 0 &&
            control(canPause ? `Resume ${formatCount(paused.length)} paused` : "Resume all", (signal) =>
              resumeEach(session, paused, signal),
            )}
          {canPause && control("Pause all", all("pause"))}
          {control("Stop all", all("stop"))}
        </div>
      </div>
      <Problem text={action.problem} />
    </>
  );
}

/** By name, because `/agents resume all` also restarts those that have ended. One refusal does not hold up the rest. */
async function resumeEach(session: LiveSession, agents: readonly Agent[], signal: AbortSignal): Promise<void> {
  const problems = new Set<string>();
  for (const { id, ref } of agents) {
    if (signal.aborted || !isPaused(agentOf(session.state, id))) continue;
    await session
      .send({ type: "input", text: `/agents resume ${ref}` })
      .catch((error) => problems.add(messageOf(error)));
  }
  if (problems.size > 0) throw new Error([...problems].join("\n"));
}
