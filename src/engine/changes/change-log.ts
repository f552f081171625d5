// What a session's agents have changed and nobody has taken back, read from the journal when somebody asks.
import {
  agentOf,
  type Batch,
  callKey,
  emptyFleet,
  type FileChange,
  foldFleet,
  isolatorOf,
  mapIdOf,
  rootOf,
} from "../../protocol/index.ts";
import { readEvents } from "../journal/index.ts";
import { isReadOnlyCommand } from "../policy/index.ts";

export interface LogEntry {
  /** The event that made it, or that started its command. */
  seq: number;
  /** The workspace that it was made in. */
  root: string;
  /** Who may have made it. With more than one, the author is not certain. */
  authors: { agent: string; run: number }[];
  changes: FileChange[];
  isByCommand?: boolean;
  mayBeUsers?: boolean;
}

/** What a command changed and the log does not hold: anything at all, one file, or git's branches and commits. */
export interface Gap {
  kind: "unwatched" | "file" | "git";
  /** The command, or the file. */
  name: string;
  seq: number;
  agent: string;
}

const MOVES_HEAD =
  /\bgit\b[^;&|]* (switch|checkout(?![^;&|]* -- )|commit|reset|merge|rebase|pull|cherry-pick|revert)( |$)/;

export interface ChangeLog {
  /** Oldest first. What an agent does in its own worktree counts once that is merged. */
  entries: LogEntry[];
  gaps: Gap[];
  /** By agent: the last event that took back changes of its own, and the last message that it read from the user. */
  undoneAt: Map<string, number>;
  turnAt: Map<string, number>;
}

const isOrIsItemOf = (author: string, id: string): boolean => author === id || mapIdOf(author) === id;

export function readChangeLog(folder: string): ChangeLog {
  const state = emptyFleet();
  const log: ChangeLog = { entries: [], gaps: [], undoneAt: new Map(), turnAt: new Map() };
  /** A call that a crash cut short is made again, and journaled again. */
  const byCall = new Map<string, LogEntry>();
  const jobStarts = new Map<string, number>();
  const latestRun = (agent: string) => ({ agent, run: agentOf(state, agent).runs.length });
  const isInOwnWorktree = (agent: string) => isolatorOf(state, agent)?.id === agent;

  function noteGap(id: string, kind: Gap["kind"], path?: string): void {
    const { agent = "", command = "" } = state.jobs[id] ?? {};
    if (!isInOwnWorktree(agent)) log.gaps.push({ kind, name: path ?? command, seq: jobStarts.get(id) ?? 0, agent });
  }

  function takeBack(seq: number, isTaken: (entry: LogEntry, agent: string) => boolean): void {
    for (const entry of log.entries) {
      for (const { agent } of entry.authors)
        if (isTaken(entry, agent)) log.undoneAt.set(agent, seq).set(mapIdOf(agent), seq);
      entry.authors = entry.authors.filter(({ agent }) => !isTaken(entry, agent));
    }
    log.entries = log.entries.filter(({ authors }) => authors.length > 0);
  }

  function noteBatch(seq: number, agent: string, batch: Batch): void {
    const { purpose, root, changes, fromSeq = agent === state.mainId ? (log.turnAt.get(agent) ?? 0) : 0 } = batch;
    if (purpose === "merge") log.entries.push({ seq, root, authors: [latestRun(agent)], changes });
    else
      takeBack(seq, (entry, author) => entry.seq >= fromSeq && (purpose === "rewind" || isOrIsItemOf(author, agent)));
  }

  readEvents(folder, (event) => {
    const { seq } = event;
    if (event.type === "batch_ended" && event.isMade && state.batch) noteBatch(seq, event.agent, state.batch);
    foldFleet(state, event);
    if (event.type === "message_added" && event.blocks.some(({ kind }) => kind === "user"))
      log.turnAt.set(event.agent, seq);
    if (event.type === "job_started") {
      jobStarts.set(event.job, seq);
      if (!event.snapshot && !isReadOnlyCommand(event.command)) noteGap(event.job, "unwatched");
      if (!event.sandboxed && MOVES_HEAD.test(event.command)) noteGap(event.job, "git");
    }
    if (event.type === "watch_lost")
      for (const id of event.jobs) {
        if (!event.paths) noteGap(id, "unwatched");
        for (const path of event.paths ?? []) noteGap(id, "file", path);
      }
    if (event.type === "files_changed" && !isInOwnWorktree(event.agent)) {
      const { agent, call, changes } = event;
      const entry = { seq, root: rootOf(state, agent), authors: [latestRun(agent)], changes };
      const earlier = byCall.get(callKey(agent, call));
      if (earlier) earlier.changes = [];
      byCall.set(callKey(agent, call), entry);
      log.entries.push(entry);
    }
    if (event.type === "changes_found") {
      const { snapshot, changes, mayBeUsers } = event;
      const jobs = new Map(event.jobs.flatMap((id) => state.jobs[id] ?? []).map((job) => [job.agent, job]));
      const authors = [...jobs.values()].map(({ agent, run }) => ({ agent, run }));
      const startedAt = Math.max(...event.jobs.map((id) => jobStarts.get(id) ?? 0));
      if (!authors.every(({ agent }) => isInOwnWorktree(agent)))
        log.entries.push({ seq: startedAt, root: snapshot.root, authors, changes, isByCommand: true, mayBeUsers });
    }
  });
  return log;
}

/** The part of the log that one command of the user's is about. */
export interface Selection {
  /** Those that can be taken back, and those whose author is too uncertain for that. */
  certain: LogEntry[];
  uncertain: LogEntry[];
  gaps: Gap[];
}

/** Of the main agent, only those since the user last wrote. Of a map, those of all its items. */
export function changesOfAgent(log: ChangeLog, id: string, isMain: boolean): Selection & { wasUndone: boolean } {
  const fromSeq = isMain ? (log.turnAt.get(id) ?? 0) : 0;
  const isOwn = ({ agent }: { agent: string }) => isOrIsItemOf(agent, id);
  const own = log.entries.filter(({ seq, authors }) => seq >= fromSeq && authors.some(isOwn));
  const isCertain = ({ authors, mayBeUsers }: LogEntry) => authors.every(isOwn) && !mayBeUsers;
  return {
    certain: own.filter(isCertain),
    uncertain: own.filter((entry) => !isCertain(entry)),
    gaps: log.gaps.filter((gap) => isOwn(gap) && gap.seq >= fromSeq),
    wasUndone: (log.undoneAt.get(id) ?? -1) >= fromSeq,
  };
}

/** Those of all agents in one workspace. It does not matter which of them made a change. */
export function changesSince(log: ChangeLog, root: string, fromSeq: number): Selection {
  const entries = log.entries.filter((entry) => entry.seq >= fromSeq && entry.root === root);
  return {
    certain: entries.filter(({ mayBeUsers }) => !mayBeUsers),
    uncertain: entries.filter(({ mayBeUsers }) => mayBeUsers),
    gaps: log.gaps.filter(({ seq }) => seq >= fromSeq),
  };
}

export const changesIn = (entries: readonly LogEntry[]): FileChange[] =>
  joined(entries.flatMap(({ changes }) => changes));

/** Changes to a file that follow straight on one another become one. */
function joined(changes: readonly FileChange[]): FileChange[] {
  const result: FileChange[] = [];
  const latest = new Map<string, FileChange>();
  for (const change of changes) {
    const last = latest.get(change.path);
    if (last?.after === change.before) {
      Object.assign(last, { after: change.after, afterMode: change.afterMode ?? last.afterMode });
      last.beforeMode ??= change.beforeMode;
    } else {
      const copy = { ...change };
      result.push(copy);
      latest.set(change.path, copy);
    }
  }
  return result.filter(
    ({ before, after, beforeMode, afterMode }) => before !== after || (after && afterMode && beforeMode !== afterMode),
  );
}
