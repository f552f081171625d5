import { useMemo } from "react";
import { entriesOfRun, type RunId, runAt } from "../../../../display/index.ts";
import { type Agent, agentOf, type Entry, type Run, transcriptOf } from "../../../../protocol/index.ts";
import { useSession } from "../session/context.ts";
import type { LiveSession } from "../session/live-session.ts";

export interface FollowedRun {
  session: LiveSession;
  agent: Agent;
  run: Run;
  /** The same array until one is added. */
  entries: Entry[];
}

export function useRun(id: RunId): FollowedRun {
  const session = useSession(id.agent);
  const view = session.viewOf(id.agent);
  // An item that is retried loses its earlier runs, and a component may be drawn before its parent has heard.
  const run = Math.min(id.run, agentOf(view.state, id.agent).runs.length);
  const transcript = transcriptOf(view.transcripts, id.agent);
  // The transcript grows in place, so its length is what tells of a change.
  const entries = useMemo(() => entriesOfRun(transcript, run), [transcript, transcript.entries.length, run]);
  return { session, entries, ...runAt(view.state, { agent: id.agent, run }) };
}
