// What the terminal tells the user unasked, beyond the conversation: warnings, ended jobs, a map that pauses itself, and the bell.

import { describeJobState } from "../../../display/index.ts";
import { agentOf, liveAgents, type SessionEvent } from "../../../protocol/index.ts";
import { oneLine } from "../../../text/index.ts";
import type { Item } from "../page/items.ts";
import type { SessionHandle } from "./session-handle.ts";

const LONG_WORK_MS = 10_000;
/** The main agent wakes for a result within this time, so work has not ended until it has passed. */
const SETTLES_MS = 300;

export function alerter(
  session: SessionHandle,
  add: (item: Item) => void,
  ring: () => void,
): (event: SessionEvent) => void {
  const { state } = session.view;
  let busySince = liveAgents(state).length > 0 ? Date.now() : undefined;

  function ringIfDone(): void {
    if (busySince === undefined || liveAgents(state).length > 0) return;
    if (Date.now() - busySince >= LONG_WORK_MS) ring();
    busySince = undefined;
  }

  async function showJob(id: string): Promise<void> {
    const job = state.jobs[id];
    if (!job?.background || agentOf(state, job.agent).item) return;
    const { text = "" } = await session.send({ type: "output", job: id });
    const whose = job.agent === state.mainId ? "" : ` of ${agentOf(state, job.agent).ref}`;
    const label = `${id}${whose}: ${oneLine(job.command, 100)}`;
    add({ type: "job", label, ok: job.end?.exitCode === 0, state: describeJobState(job), output: text });
  }

  function showPause(id: string, reason: string): void {
    const { ref, map } = agentOf(state, id);
    if (!map) return;
    const ways = `/map items ${ref} failures · /map retry ${ref} · /map stop ${ref}`;
    add({ type: "warning", text: `${ref} is paused: ${oneLine(reason, 600)}\n${ways}` });
    ring();
  }

  return (event) => {
    if (event.type === "warning") add({ type: "warning", text: event.text });
    if (event.type === "question_asked" && event.question.to === "person") ring();
    if (event.type === "run_started") busySince ??= event.at;
    if (event.type === "status_changed" && event.status === "paused" && event.reason)
      showPause(event.agent, event.reason);
    if (event.type === "run_ended" && !agentOf(state, event.agent).item) setTimeout(ringIfDone, SETTLES_MS).unref();
    // It fails only once the session has closed.
    if (event.type === "job_ended") showJob(event.job).catch(() => {});
  };
}
