// Joins an agent's work with its parent's present files: into the parent's, or after a conflict into the worktree.
import { writeFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { type FileChange, FlotillaError, refusal, type Worktree } from "../../../protocol/index.ts";
import { firstFew, headOf, oneLine } from "../../../text/index.ts";
import { foldersUpFrom } from "../../os/index.ts";
import { type BlobStore, lstatIfFile } from "../blob-store.ts";
import type { SnapshotStore, TreeEntry } from "../snapshots/store.ts";

const MAX_NAMED = 8;
const MAX_FILES_SHOWN = 3;
const MAX_LINES_SHOWN = 20;
const MARKER = /^(<{7} .*|={7}|>{7} .*)\r?$/gm;
const OWN_MARKER = /^(<{7} parent|>{7} agent)\b/m;
const SIDE_FILE = /~(agent|parent)$/;

export interface Merge {
  store: SnapshotStore;
  /** The parent's workspace. */
  root: string;
  worktree: Pick<Worktree, "base" | "conflicts">;
  /** What `treeOfWork` returns. */
  work: Promise<string>;
}

interface Merged {
  /** The trees of the parent's files, and of those with the work. Where the two conflict, it has markers. */
  present: string;
  merged: string;
  conflicts: string[];
}

export class Conflict extends FlotillaError {
  readonly paths: string[];
  readonly lines: string;

  constructor(paths: string[], lines: string) {
    super(
      "refused",
      `its changes conflict with others in ${firstFew(
        paths.map((path) => oneLine(path, 100)),
        MAX_NAMED,
      )}`,
    );
    this.paths = paths;
    this.lines = lines;
  }
}

/** Only one may run at a time, since the two refs give the markers their labels. */
export async function mergeTrees({ store, root, worktree, work }: Merge): Promise<Merged> {
  const present = store.scannerOf(root).then((parent) => parent.take());
  await Promise.all(
    Object.entries({ parent: present, agent: work }).map(async ([name, tree]) =>
      writeFile(join(store.folder, "refs", "heads", name), await store.commit(await tree, name, worktree.base)),
    ),
  );
  const args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", "parent", "agent"];
  const [merged = "", ...conflicts] = await store.git.list(args, { orCode: 1 });
  return { present: await present, merged, conflicts };
}

/** Where a conflict has no markers, the file is as the parent has it, and the agent's version lies beside it. */
export async function withBothSides({ store, work }: Merge, result: Merged): Promise<Merged> {
  const conflicts = new Set(result.conflicts);
  const sides = (await store.differences(result.present, await work)).filter(({ path }) => conflicts.has(path));
  const unmarked = sides.filter(({ path }) => !path.includes("\n"));
  const entries: [string, TreeEntry][] = [];
  let index = 0;
  for await (const bytes of store.git.read(unmarked.map(({ path }) => `${result.merged}:${path}`))) {
    const each = unmarked[index++];
    if (!each || OWN_MARKER.test(String(bytes))) continue;
    const { path, before, after } = each;
    entries.push([path, before], [`${path}~agent`, after]);
  }
  return { ...result, merged: await store.treeWith(result.merged, entries) };
}

/** The changes hold for as long as each file is as its `before` says. Rejects if the work cannot be merged. */
export async function planMerge(merge: Merge, blobs: BlobStore): Promise<FileChange[]> {
  const { store, root, worktree } = merge;
  const { present, merged, conflicts } = await mergeTrees(merge);
  if (conflicts.length > 0) throw new Conflict(conflicts, await conflictingLines(store, merged, conflicts));
  const { top } = await store.scannerOf(root);
  const changes = await store.asFileChanges(await store.differences(present, merged), blobs);
  const deleted = new Set(changes.flatMap(({ path, after }) => (after === null ? path : [])));
  return changes.map((change) => {
    const path = relative(root, join(top, change.path));
    if (path.startsWith("../")) throw refusal(`${path} is outside the workspace`);
    // What seems to be there may lie behind a link that the merge replaces with a folder.
    const isBehindLink = () => foldersUpFrom(change.path).some((folder) => deleted.has(folder));
    if (change.before === null && lstatIfFile(join(root, path)) && !isBehindLink())
      throw refusal(`its changes conflict with others in ${path}, which git ignores`);
    if (worktree.conflicts && addsMarkers(change, blobs, worktree.conflicts.includes(change.path)))
      throw refusal(`${path} still has conflict markers. Resume it, and have it resolve them`);
    if (worktree.conflicts && change.before === null && SIDE_FILE.test(path))
      throw refusal(`${path} is one side of a conflict. Resume it, and have it move or delete that file`);
    return { ...change, path };
  });
}

function addsMarkers({ before, after }: FileChange, blobs: BlobStore, hasConflicted: boolean): boolean {
  const [old = "", now = ""] = [before, after].map((hash) => (hash && blobs.read(hash)?.toString("latin1")) || "");
  const count = (text: string) => text.match(MARKER)?.length ?? 0;
  return (hasConflicted || OWN_MARKER.test(now)) && count(now) > count(old);
}

/** The first conflict in each of the first files. */
async function conflictingLines(store: SnapshotStore, tree: string, conflicts: readonly string[]): Promise<string> {
  const paths = conflicts.filter((path) => !path.includes("\n")).slice(0, MAX_FILES_SHOWN);
  const parts: string[] = [];
  for await (const bytes of store.git.read(paths.map((path) => `${tree}:${path}`))) {
    const path = paths[parts.length];
    const lines = String(bytes ?? "").split(/\r?\n/);
    const start = lines.findIndex((line) => line.startsWith("<<<<<<< parent"));
    const end = lines.findIndex((line, index) => index > start && line.startsWith(">>>>>>> agent"));
    const hunk = lines.slice(start, end + 1).map((line) => headOf(line, 200));
    const middle = hunk.indexOf("=======");
    const shown = [hunk.slice(0, middle), hunk.slice(middle)].flatMap((side) =>
      side.length > MAX_LINES_SHOWN / 2 ? [...side.slice(0, MAX_LINES_SHOWN / 2), "…"] : side,
    );
    parts.push(
      start < 0
        ? `${path}: it is binary, or one side deleted or moved it`
        : [`${path}, line ${start + 1}:`, ...shown].join("\n"),
    );
  }
  return parts.join("\n");
}
