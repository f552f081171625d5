// Whose command made a change, and whether it overwrote the work of another agent.

import { join } from "node:path";
import {
  agentOf,
  type CommandChanges,
  type FileChange,
  type FileRead,
  type FleetState,
  fileKey,
  isLive,
  type Job,
  labelOf,
  lineageOf,
  type NewEvent,
  type WorkspaceSnapshot,
} from "../../../protocol/index.ts";
import { firstFew, oneLine } from "../../../text/index.ts";
import { type Ledger, noteTo } from "../../journal/index.ts";
import { covers, scopesOf } from "../../policy/index.ts";
import { type BlobStore, lstatIfFile } from "../blob-store.ts";

/** After this long, a command that nobody waits for is most likely a server, and the user is at work beside it. */
const LIKELY_AUTHOR_MS = 2 * 60_000;
const MAX_NAMED = 10;

export interface Suspect {
  job: Job;
  /** The files that its command visibly redirects to. */
  targets: ReadonlySet<string>;
  /** Its agent is waiting for it. */
  isAwaited: boolean;
}

/** The events that record the changes, one for each group of possible authors, and the notes that go with them. */
export function attribute(
  ledger: Ledger,
  blobs: BlobStore,
  {
    changes,
    suspects,
    snapshot,
  }: { changes: readonly FileChange[]; suspects: readonly Suspect[]; snapshot: WorkspaceSnapshot },
): NewEvent[] {
  const groups = new Map<string, CommandChanges>();
  for (const change of suspects.length > 0 ? changes : []) {
    const changedAt = lstatIfFile(join(snapshot.root, change.path))?.ctimeMs ?? snapshot.at;
    const authors = authorsOf(ledger.state, suspects, change.path, changedAt);
    const group = groups.get(JSON.stringify(authors)) ?? { ...authors, changes: [] };
    groups.set(JSON.stringify(authors), group);
    group.changes.push(change);
  }
  return [...groups.values()].flatMap((group): NewEvent[] => {
    const authors = [...new Set(group.jobs.flatMap((id) => ledger.state.jobs[id]?.agent ?? []))];
    const overwrote = group.mayBeUsers ? [] : overwrittenBy(ledger, blobs, authors, group.changes);
    if (overwrote.length === 0) return [{ type: "changes_found", snapshot, ...group }];
    return [{ type: "changes_found", snapshot, ...group, overwrote }, ...reportOverwrites(ledger, authors, overwrote)];
  });
}

/** Each test narrows the suspects only if some pass it. */
function authorsOf(
  state: FleetState,
  suspects: readonly Suspect[],
  path: string,
  changedAt: number,
): Pick<CommandChanges, "jobs" | "mayBeUsers"> {
  const isRecent = ({ job, isAwaited }: Suspect) => isAwaited || changedAt - job.startedAt < LIKELY_AUTHOR_MS;
  const scopes = ({ job }: Suspect) => scopesOf(state, job.agent);
  const tests: ((suspect: Suspect) => boolean)[] = [
    isRecent,
    ({ targets }) => targets.has(path),
    (suspect) => scopes(suspect).every((scope) => covers(scope, path)),
  ];
  const narrowed = tests.reduce(
    (some, test) => (some.length > 1 && some.some(test) ? some.filter(test) : some),
    suspects,
  );
  // A change inside an agent's own paths is that agent's, and a child's claim wins over its parent's.
  const claims = narrowed.map((suspect) => scopes(suspect).filter((scope) => covers(scope, path)).length);
  const left = narrowed.filter((_, index) => claims[index] === Math.max(...claims));
  return { jobs: left.map(({ job }) => job.id), ...(!left.some(isRecent) && { mayBeUsers: true }) };
}

type Overwritten = NonNullable<CommandChanges["overwrote"]>;

function overwrittenBy(
  ledger: Ledger,
  blobs: BlobStore,
  authors: readonly string[],
  changes: readonly FileChange[],
): Overwritten {
  const { state } = ledger;
  let reads: ReadonlyMap<string, FileRead>[] | undefined;
  return changes.flatMap((change) => {
    const { path, before } = change;
    const last = state.writers[fileKey(state, authors[0] ?? "", path)];
    if (!last || authors.includes(last.agent) || last.hash !== before) return [];
    reads ??= authors.map((id) => ledger.contextOf(id).seen);
    const isSeen = reads.every((seen) => seen.get(path)?.hash === before && seen.get(path)?.lines === undefined);
    return !isSeen && losesWork(blobs, last.base, change) ? { path, agent: last.agent } : [];
  });
}

/** Tells both sides and the user. For an agent that has ended, the nearest one above it that has not is told. */
function reportOverwrites(ledger: Ledger, authors: readonly string[], overwrote: Overwritten): NewEvent[] {
  const { state } = ledger;
  const label = (id: string) => labelOf(agentOf(state, id));
  const readerFor = (id: string) => lineageOf(state, id).find(isLive)?.id ?? state.mainId;
  return [...new Set(overwrote.map(({ agent }) => agent))].flatMap((victim) => {
    const paths = overwrote.flatMap(({ path, agent }) => (agent === victim ? oneLine(path, 100) : []));
    const refs = authors.map((id) => agentOf(state, id).ref);
    const text = `A command of ${authors.map(label).join(" or ")} replaced or deleted work of ${label(victim)} that it had not seen, in ${firstFew(paths, MAX_NAMED)}. The user can take that back with /agents undo ${refs.join(", and then ")}.`;
    ledger.publish({ type: "warning", text });
    return [...new Set([victim, ...authors].map(readerFor))].map((reader) => noteTo(reader, text));
  });
}

const linesIn = (bytes?: Buffer): Set<string> =>
  new Set(
    bytes
      ?.toString("latin1")
      .split("\n")
      .map((line) => line.replace(/\s+/g, "")),
  );

/** Whether a change lost what an agent had made of the file since `base`. Spacing does not count, so a formatter passes. */
function losesWork(blobs: BlobStore, base: string | null | undefined, { before, after }: FileChange): boolean {
  if (before === null) return false;
  if (after === null || after === base) return true;
  const [original, theirs, now] = [base, before, after].map((hash) => linesIn(hash ? blobs.read(hash) : undefined));
  return [...(theirs ?? [])].some((line) => line !== "" && !original?.has(line) && !now?.has(line));
}
