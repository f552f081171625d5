// What commands did between two snapshots: the difference, less what Flotilla's own tools and batches did meanwhile.

import { join, relative } from "node:path";
import {
  type Batch,
  type DurableEvent,
  type FileChange,
  lineageOf,
  rootOf,
  type WorkspaceSnapshot,
} from "../../../protocol/index.ts";
import { isIn } from "../../../util/index.ts";
import type { Ledger } from "../../journal/index.ts";
import { type BlobStore, lstatIfFile } from "../blob-store.ts";
import { isIgnoreFile, type Scanner } from "./scanner.ts";
import { type Difference, MODES, type SnapshotStore } from "./store.ts";

/** `leftOut` is known only of one that this process took. */
export type Baseline = WorkspaceSnapshot & { leftOut?: ReadonlySet<string> };

interface Comparison {
  ledger: Ledger;
  blobs: BlobStore;
  store: SnapshotStore;
  scanner: Scanner;
}

/** A change that a file tool, a merge or an undo made. One in doubt may have come after the snapshot read the file, or been cut off by a crash. */
export type KnownChange = FileChange & { isInDoubt: boolean };

const KNOWN_CHANGES = ["files_changed", "worktree_opened", "batch_began", "batch_ended", "session_recovered"] as const;

/** `unkept` are the files that changed, or may have, and that a snapshot does not hold. */
export async function changesBetween(
  comparison: Comparison,
  earlier: Baseline,
  { root, tree, seq, at }: WorkspaceSnapshot,
): Promise<{ changes: FileChange[]; unkept: string[] }> {
  const { ledger, blobs, store, scanner } = comparison;
  const { top } = scanner;
  const all = await store.differences(earlier.tree, tree);
  const ignoresLess = await dropsIgnoreRule(store, all);
  const deleted = new Set(all.flatMap(({ before, after }) => (after.mode === MODES.absent ? before.id : [])));
  // A file also comes into a snapshot, or leaves it, when it crosses the size limit or a .gitignore changes.
  const isReal = ({ path, before, after }: Difference) => {
    const stats = lstatIfFile(join(top, path));
    // It may have been made again since. `at` is in whole milliseconds, and a file's time is not.
    if (after.mode === MODES.absent) return !stats || Math.floor(stats.ctimeMs) > at;
    const wasIgnored = ignoresLess && !deleted.has(after.id) && (stats?.birthtimeMs || Infinity) < earlier.at;
    return before.mode !== MODES.absent || !(earlier.leftOut?.has(path) || wasIgnored);
  };
  const isInside = (path: string) => isIn(root, join(top, path));
  const nameOf = (path: string) => relative(root, join(top, path));
  const real = new Set(all.filter((difference) => isInside(difference.path) && isReal(difference)));
  const found = (await store.asFileChanges([...real], blobs)).map((each) => ({
    ...each,
    path: nameOf(each.path),
    ...(each.after === null && { beforeMode: scanner.privateModes.get(each.path) ?? each.beforeMode }),
  }));
  const crossed = all.flatMap((difference) => (real.has(difference) ? [] : difference.path));
  const unkept = [...new Set([...(earlier.leftOut ?? []), ...scanner.leftOut, ...crossed])].filter(
    (path) => isInside(path) && (lstatIfFile(join(top, path))?.ctimeMs ?? Infinity) >= earlier.at,
  );
  // A tool may have changed a file, and a command have changed it back.
  const changed = new Set(all.map(({ path }) => nameOf(path)));
  const unchanged = [...knownChanges(ledger, root, earlier.seq, seq).keys()].filter((path) => !changed.has(path));
  const restored = await asUnchanged(comparison, root, tree, unchanged);
  const known = knownChanges(ledger, root, earlier.seq, seq);
  return {
    changes: [...found, ...restored].flatMap((change) => unexplained(change, known.get(change.path) ?? [])),
    unkept: unkept.map(nameOf).filter((name) => !known.has(name)),
  };
}

/** Whether a file that was ignored may have ceased to be. */
async function dropsIgnoreRule({ git }: SnapshotStore, differences: readonly Difference[]): Promise<boolean> {
  for (const { before, after } of differences.filter(({ path }) => isIgnoreFile(path))) {
    const sides: string[][] = [];
    for await (const bytes of git.read([before.id, after.id])) sides.push(String(bytes ?? "").split(/\r?\n/));
    const [old = [], now = []] = sides;
    if (old.some((line) => line && !now.includes(line))) return true;
    if (now.some((line) => line.startsWith("!") && !old.includes(line))) return true;
  }
  return false;
}

/** What both snapshots hold of these files. One that exists and is in neither is ignored, and is left out. */
async function asUnchanged(
  { blobs, store, scanner: { top } }: Comparison,
  root: string,
  tree: string,
  names: readonly string[],
): Promise<FileChange[]> {
  const plain = names.filter((name) => !name.includes("\n"));
  const changes: FileChange[] = [];
  let index = 0;
  for await (const bytes of store.git.read(plain.map((name) => `${tree}:${relative(top, join(root, name))}`))) {
    const path = plain[index++] ?? "";
    const stats = lstatIfFile(join(root, path));
    const hash = bytes && !stats?.isSymbolicLink() ? blobs.keep(bytes) : null;
    if (hash || !stats) changes.push({ path, before: hash, after: hash });
  }
  return changes;
}

/** By path, oldest first: what the file tools and batches have changed since the earlier snapshot began. */
function knownChanges(ledger: Ledger, root: string, sinceSeq: number, lateSeq: number): Map<string, KnownChange[]> {
  const known = new Map<string, KnownChange[]>();
  let batch: Batch | undefined;
  const events = ledger.queries.eventsAfter(sinceSeq, KNOWN_CHANGES);
  const lastBeforeCrashes = new Set(events.flatMap(({ type, seq }) => (type === "session_recovered" ? seq - 1 : [])));
  const merged = editsMergedInto(root, ledger, events);
  for (const event of events) {
    if (merged.has(event)) continue;
    if (event.type === "batch_began") batch = event.batch;
    const made =
      event.type === "files_changed"
        ? { root: rootOf(ledger.state, event.agent), changes: event.changes }
        : event.type === "batch_ended" && event.isMade && batch;
    if (!made || made.root !== root) continue;
    for (const change of made.changes.filter(({ path }) => !path.startsWith("/"))) {
      if (!known.has(change.path)) known.set(change.path, []);
      known.get(change.path)?.push({ isInDoubt: event.seq > lateSeq || lastBeforeCrashes.has(event.seq), ...change });
    }
  }
  return known;
}

/** Their authors are at the root by now, but made them in a worktree. The merge is what changed the root. */
function editsMergedInto(root: string, { state }: Ledger, events: readonly DurableEvent[]): Set<DurableEvent> {
  const merged = new Set<DurableEvent>();
  const mergers = new Set<string>();
  for (const event of events.toReversed()) {
    if (event.type === "batch_began" && event.batch.purpose === "merge" && event.batch.root === root)
      mergers.add(event.agent);
    if (event.type === "worktree_opened") mergers.delete(event.agent);
    if (event.type !== "files_changed" || mergers.size === 0) continue;
    if (lineageOf(state, event.agent).some(({ id }) => mergers.has(id))) merged.add(event);
  }
  return merged;
}

/** The steps from `change.before` to `change.after` that the known changes to that file do not account for. */
export function unexplained(change: FileChange, known: readonly KnownChange[]): FileChange[] {
  // The earlier snapshot may hold some of them already.
  const first = known[0]?.before === change.before ? 0 : known.findIndex(({ after }) => after === change.before) + 1;
  const last = known.findLastIndex(({ isInDoubt, after }) => !isInDoubt || after === change.after);
  const between = known.slice(first, last + 1);
  if (between.length === 0) {
    return change.before !== change.after || change.beforeMode !== change.afterMode ? [change] : [];
  }
  const starts = [{ after: change.before, afterMode: change.beforeMode }, ...between];
  const ends = [...between, { before: change.after, beforeMode: change.afterMode }];
  return starts.flatMap(({ after: before, afterMode: beforeMode }, index) => {
    const { before: after = null, beforeMode: afterMode } = ends[index] ?? {};
    return before === after ? [] : { path: change.path, before, after, beforeMode, afterMode };
  });
}
