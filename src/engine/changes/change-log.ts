// What one agent has changed, read from the journal when somebody asks.
import {
  type Agent,
  type DurableEvent,
  emptyFleet,
  type FileChange,
  foldFleet,
  isolatorOf,
  rootOf,
} from "../../protocol/index.ts";
import { readEvents } from "../journal/index.ts";

export interface History {
  /** The workspace that they were made in, if any were. */
  root?: string;
  /** Oldest first. Changes to a file that follow straight on one another are joined. */
  changes: FileChange[];
  /** It had changes before these, which have been undone. */
  wasUndone: boolean;
  /** Those that it ran where their changes are not seen. */
  commands: string[];
}

/** Of the main agent, only those since the user last wrote. */
export function historyOf(folder: string, { id }: Agent, isMain: boolean): History {
  const state = emptyFleet();
  let history: History = { changes: [], wasUndone: false, commands: [] };
  /** A call that a crash cut short is made again, and journaled again. */
  let steps = new Map<string, FileChange[]>();

  function note(event: DurableEvent & { agent: string }): void {
    const isInOwnWorktree = isolatorOf(state, id)?.id === id;
    if (isMain && event.type === "message_added" && event.blocks.some(({ kind }) => kind === "user")) {
      [history, steps] = [{ changes: [], wasUndone: false, commands: [] }, new Map()];
    } else if (event.type === "job_started" && !isInOwnWorktree) history.commands.push(event.command);
    else if (event.type === "files_changed" && !isInOwnWorktree) {
      history.root = rootOf(state, id);
      steps.set(event.call, event.changes);
    } else if (event.type === "batch_ended" && event.isMade && state.batch?.purpose === "merge") {
      history.root = state.batch.root;
      steps.set(String(event.seq), state.batch.changes);
    } else if (event.type === "batch_ended" && event.isMade) {
      history.wasUndone = true;
      steps.clear();
    }
  }

  readEvents(folder, (event) => {
    if ("agent" in event && event.agent === id && state.agents[id]) note(event);
    foldFleet(state, event);
  });
  return { ...history, changes: joined([...steps.values()].flat()) };
}

function joined(changes: readonly FileChange[]): FileChange[] {
  const result: FileChange[] = [];
  const latest = new Map<string, FileChange>();
  for (const change of changes) {
    const last = latest.get(change.path);
    if (last?.after === change.before) {
      Object.assign(last, { after: change.after, afterMode: change.afterMode ?? last.afterMode });
      last.beforeMode ??= change.beforeMode;
    } else {
      result.push(change);
      latest.set(change.path, change);
    }
  }
  return result.filter(
    ({ before, after, beforeMode, afterMode }) => before !== after || (after && afterMode && beforeMode !== afterMode),
  );
}
