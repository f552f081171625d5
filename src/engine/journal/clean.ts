// Measures what Flotilla keeps on disk, and removes the sessions that nobody needs any more.
import { existsSync, lstatSync, readdirSync, renameSync, rmdirSync, rmSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import {
  type FleetState,
  finalTurnOf,
  hasHeldAgents,
  liveAgents,
  mainOf,
  refusal,
  wakes,
} from "../../protocol/index.ts";
import { shortId } from "../../text/index.ts";
import { attempt, messageOf } from "../../util/index.ts";
import { tryLock } from "../os/index.ts";
import { foldersIn, listSessions } from "./catalog.ts";
import { lockPath } from "./format.ts";
import { readPresence } from "./presence.ts";
import { readState } from "./read.ts";
import { type SessionSummary, summarize } from "./summary.ts";

export interface Cleaning {
  removed: number;
  freedBytes: number;
  /** Those that were old enough. */
  kept: { session: SessionSummary; why: string }[];
  /** What could not be deleted, and why. */
  failures: string[];
}

/** No list shows a folder whose name starts with a dot. */
const REMOVED = ".removed-";
const OPEN = "it is open";
const LONGEST_HAND_OVER_MS = 60_000;

/** The space that a file or a folder takes. Links are not followed, and what cannot be read counts as nothing. */
export function diskUsage(path: string): number {
  const stats = attempt(() => lstatSync(path));
  const names = (stats?.isDirectory() && attempt(() => readdirSync(path))) || [];
  return names.reduce((sum, name) => sum + diskUsage(join(path, name)), (stats?.blocks ?? 0) * 512);
}

/** Removes the ended sessions that were last active before a time, of one workspace or of all. */
export function cleanSessions(home: string, before: number, cwd?: string): Cleaning {
  const cleaning: Cleaning = { removed: 0, freedBytes: 0, kept: [], failures: [] };
  const old = listSessions(home, cwd).filter(({ updatedAt }) => updatedAt < before);
  // A background session goes only once its starter has.
  for (const session of old.toSorted((a, b) => Number(Boolean(a.starter)) - Number(Boolean(b.starter)))) {
    try {
      const why = session.problem
        ? "its journal cannot be read"
        : setAside(session, () => whyNeeded(session.folder, before));
      if (why) cleaning.kept.push({ session, why });
      else cleaning.removed++;
    } catch (error) {
      if (existsSync(session.folder)) cleaning.kept.push({ session, why: messageOf(error) });
    }
  }
  if (cleaning.removed > 0) touchCatalog(home);
  // These include what an interrupted cleaning has left.
  for (const folder of foldersIn(join(home, "sessions")).flatMap(setAsideIn)) {
    const size = diskUsage(folder);
    try {
      rmSync(folder, { recursive: true, force: true });
    } catch (error) {
      cleaning.failures.push(`${folder} could not be deleted: ${messageOf(error)}`);
    }
    cleaning.freedBytes += size - diskUsage(folder);
  }
  return cleaning;
}

const setAsideIn = (parent: string): string[] =>
  (attempt(() => readdirSync(parent)) ?? []).flatMap((name) => (name.startsWith(REMOVED) ? join(parent, name) : []));

/** Unlike a cleaning it takes unfinished work too, since the user has named the session. Returns what to tell them. */
export function deleteSession(home: string, session: SessionSummary): string {
  const { id, folder, title, cwd, isPrivate, problem } = session;
  const name = `${shortId(id)}${title && ` "${title}"`}`;
  const hasWorktrees = () =>
    foldersIn(join(folder, "worktrees")).length > 0 ? "it may have unmerged work" : undefined;
  const why = setAside(session, problem ? hasWorktrees : () => whatWouldBeLost(readState(folder)));
  const wayOut =
    why === OPEN ? "Close it first" : `flotilla --resume ${shortId(id)} opens it, and its folder is ${folder}`;
  if (why) throw refusal(`Session ${name} is not deleted, because ${why}. ${wayOut}.`);
  touchCatalog(home);
  rmSync(join(dirname(folder), REMOVED + id), { recursive: true, force: true });
  if (isPrivate) attempt(() => rmdirSync(dirname(folder)));
  return `Deleted session ${name}.${isPrivate && existsSync(cwd) ? ` Its documents stay in ${cwd}.` : ""}`;
}

/** This is `catalogVersion`. */
const touchCatalog = (home: string) => attempt(() => utimesSync(join(home, "sessions"), new Date(), new Date()));

/** One rename under the owner's lock, so that a crash leaves all of a session or none. Returns why it did not. */
function setAside(
  { id, folder, isPrivate, cwd }: SessionSummary,
  whyKept: () => string | undefined,
): string | undefined {
  const unlock = tryLock(lockPath(folder));
  if (!unlock) return OPEN;
  try {
    if (Date.now() - (readPresence(folder).movingSince ?? 0) < LONGEST_HAND_OVER_MS) return OPEN;
    const why = whyKept();
    if (why) return why;
    renameSync(folder, join(dirname(folder), REMOVED + id));
    if (isPrivate) attempt(() => rmdirSync(cwd));
    return undefined;
  } finally {
    unlock();
  }
}

function whatWouldBeLost({ agents, workflowOwnerIds }: FleetState): string | undefined {
  const unmerged = Object.values(agents).flatMap(({ ref, worktree }) =>
    worktree && existsSync(worktree.path) ? ref : [],
  );
  if (unmerged.length > 0) return `it has unmerged work of ${unmerged.join(", ")}`;
  return workflowOwnerIds.length > 0 ? "it has work to collect from workers" : undefined;
}

function whyNeeded(folder: string, before: number): string | undefined {
  if (summarize(folder).updatedAt >= before) return "it has just been used";
  const state = readState(folder);
  const { ownFolder, starter, batch } = state;
  const agents = Object.values(state.agents);
  const loss = whatWouldBeLost(state);
  if (loss) return loss;
  if (hasHeldAgents(state)) return "it has paused or halted work";
  const { runs, inbox } = mainOf(state);
  const isUnanswered = runs.length > 0 ? !finalTurnOf(state) : inbox.some(wakes);
  if (batch || isUnanswered || liveAgents(state).length > 0 || agents.some(({ runs }) => runs.at(-1)?.outage))
    return "it has unfinished work";
  if (starter && existsSync(join(dirname(folder), starter)))
    return `session ${shortId(starter)} started it, and can still resume it`;
  if (ownFolder && existsSync(ownFolder) && readdirSync(ownFolder).length > 0)
    return `it has documents in ${ownFolder}`;
  return undefined;
}
