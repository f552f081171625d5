// Makes changes to many files, all or none. Both sides of each are in the blob store, so a crash in between is mended later.
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { type Batch, type FileChange, refusal } from "../../protocol/index.ts";
import { messageOf } from "../../util/index.ts";
import { type BlobStore, LINK, lstatIfFile } from "./blob-store.ts";
import { replace } from "./files.ts";
import { checkWorkspace } from "./paths.ts";

const isLink = (mode = 0): boolean => (mode & fs.constants.S_IFMT) === fs.constants.S_IFLNK;

const reversed = ({ path, before, after, beforeMode, afterMode }: FileChange): FileChange => ({
  path,
  before: after,
  after: before,
  beforeMode: afterMode,
  afterMode: beforeMode,
});

/** Skips what is made already, so it can be called again. Returns why it took the changes back instead, if it did. */
export function applyBatch({ root, changes }: Batch, blobs: BlobStore): string | undefined {
  try {
    for (const change of removalsFirst(changes)) make(root, change, blobs);
    return undefined;
  } catch (error) {
    for (const change of removalsFirst(changes.map(reversed))) {
      try {
        make(root, change, blobs);
      } catch {
        // Somebody else's change to this file stays.
      }
    }
    return messageOf(error);
  }
}

/** A file may be in the place of a folder that is to come. */
const removalsFirst = (changes: readonly FileChange[]): FileChange[] =>
  changes.toSorted((a, b) => Number(b.after === null) - Number(a.after === null));

function make(root: string, { path, before, after, beforeMode, afterMode }: FileChange, blobs: BlobStore): void {
  checkWorkspace(root);
  const real = path.startsWith("/") ? path : join(root, path);
  const now = blobs.keepAt(real);
  const hash = now ? now.hash : null;
  if (hash === after && (before !== after || now?.mode === afterMode)) return;
  // Replacing a symlink takes two steps, and a crash may have come between them.
  const isHalfMade = !now && after !== null && (isLink(beforeMode) || isLink(afterMode));
  if (hash !== before && !isHalfMade) throw refusal(`${path} has changed meanwhile`);
  checkNoLinkAbove(real, root);
  const bytes = after === null ? undefined : blobs.read(after);
  if (after !== null && !bytes) throw refusal(`no copy of ${path} was kept`);
  if (now && (!bytes || isLink(now.mode) || isLink(afterMode))) fs.unlinkSync(real);
  if (!bytes) removeEmptyFolders(dirname(real), root);
  else if (isLink(afterMode)) {
    fs.mkdirSync(dirname(real), { recursive: true });
    fs.symlinkSync(bytes.toString().slice(LINK.length), real);
  } else replace({ real }, bytes, () => {}, afterMode);
}

function checkNoLinkAbove(path: string, root: string): void {
  for (let folder = dirname(path); folder.startsWith(`${root}/`); folder = dirname(folder))
    if (lstatIfFile(folder)) throw refusal(`${folder} is not a folder`);
}

function removeEmptyFolders(folder: string, root: string): void {
  if (!folder.startsWith(`${root}/`) || fs.readdirSync(folder).length > 0) return;
  fs.rmdirSync(folder);
  removeEmptyFolders(dirname(folder), root);
}
