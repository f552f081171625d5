// What the page has to say that is in no transcript: replies to slash commands, warnings, and ended jobs.

import { describeJobState, isAboutTrust } from "../../../../display/index.ts";
import { agentOf, type Changes, type Job, type SessionEvent, transcriptOf } from "../../../../protocol/index.ts";
import { oneLine } from "../../../../text/index.ts";
import type { Signal } from "../ui/signal.ts";
import { stored } from "../ui/storage.ts";
import type { LiveSession } from "./live-session.ts";

const MAX_KEPT = 50;

type NoteContent =
  /** Prose is wrapped. Other text may be a table, and keeps its lines. */
  | { type: "output"; title: string; text: string; changes?: Changes; isProse?: boolean }
  /** The browser has refused to put it on the clipboard. */
  | { type: "uncopied"; title: string; text: string }
  | { type: "warning"; text: string };

/** It is shown before that agent's entry at `position`. */
export type Note = NoteContent & { id: string; agent: string; position: number };

export const notesOf = ({ id }: LiveSession): Signal<Note[]> => stored<Note[]>(`${id}/notes`, []);

export function addNote(session: LiveSession, content: NoteContent): void {
  const agent = session.state.mainId;
  const position = transcriptOf(session.view.transcripts, agent).entries.length;
  const notes = notesOf(session);
  notes.set([...notes.get().slice(1 - MAX_KEPT), { ...content, id: crypto.randomUUID(), agent, position }]);
}

const awaitingArrival = new Map<string, NoteContent>();

/** For a session that the page is about to open. */
export function noteOnArrival(sessionId: string, content: NoteContent): void {
  awaitingArrival.set(sessionId, content);
}

export function noteSnapshot(session: LiveSession): void {
  const content = awaitingArrival.get(session.id);
  awaitingArrival.delete(session.id);
  if (content) addNote(session, content);
  noteEndedJobs(session);
}

export function noteEvent(session: LiveSession, event: SessionEvent): void {
  if (event.type === "warning" && !isAboutTrust(event.text)) addNote(session, event);
  if (event.type === "job_ended") noteEndedJobs(session);
}

/** Also those that ended while the page was not connected, but not those that had before its first visit. */
function noteEndedJobs(session: LiveSession): void {
  const noted = stored<string[] | null>(`${session.id}/noted-jobs`, null);
  const before = noted.get();
  const { state } = session;
  const ended = Object.values(state.jobs).filter((job) => job.background && job.end && !agentOf(state, job.agent).item);
  noted.set(ended.map(({ id }) => id));
  for (const job of ended) if (before && !before.includes(job.id)) void noteJob(session, job);
}

async function noteJob(session: LiveSession, job: Job): Promise<void> {
  const title = `Job ${job.id}: ${oneLine(job.command, 100)} (${describeJobState(job)})`;
  // Asking for the output would reopen a session that is closing.
  const mayAsk = !job.end?.reason && !session.isUnfinished;
  const output = mayAsk ? await session.send({ type: "output", job: job.id }).catch(() => undefined) : undefined;
  addNote(session, { type: "output", title, text: output?.text ?? "" });
}
