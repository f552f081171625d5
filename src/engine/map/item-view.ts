// Reads one item back from the journal, for somebody who wants to look at it.

import { type Agent, agentOf, type DurableEvent, foldView, runOf, type View } from "../../protocol/index.ts";
import type { StoredSession } from "../journal/index.ts";

/** The session's state with the item put back, all its tries included. Only the item has a transcript. */
export function readItem(session: StoredSession, { id }: Agent): View {
  const state = structuredClone(session.state);
  const view: View = { state: structuredClone(state), transcripts: {} };
  delete view.state.agents[id];
  const own = session.queries.eventsOf(id);
  for (const event of [...own, ...jobEndsIn(session, own)].sort((a, b) => a.seq - b.seq)) {
    if (event.type !== "item_ended") foldView(view, event);
    else {
      // What its commands changed was found by events that are not its own.
      const { files, uncertainFiles } = event.outcome;
      if (!agentOf(view.state, id).worktree) Object.assign(runOf(agentOf(view.state, id)), { files, uncertainFiles });
    }
  }
  state.agents[id] ??= agentOf(view.state, id);
  for (const job of Object.values(view.state.jobs)) if (job.agent === id) state.jobs[job.id] ??= job;
  return { state, transcripts: view.transcripts };
}

function jobEndsIn(session: StoredSession, own: readonly DurableEvent[]): DurableEvent[] {
  const first = own.find(({ type }) => type === "job_started");
  const last = own.at(-1);
  return first && last
    ? session.queries.eventsAfter(first.seq, ["job_ended"], last.type === "item_ended" ? last.seq : undefined)
    : [];
}
