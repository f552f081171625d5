import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type FileChange, refusal } from "../../protocol/index.ts";
import type { ResolvedPath } from "../../util/index.ts";
import { tryLock } from "../os/index.ts";
import { type BlobStore, LINK } from "./blob-store.ts";
import { PathLocks } from "./locks.ts";
import { type Page, type PageRequest, readPage } from "./pages.ts";
import { checkWorkspace } from "./paths.ts";
import { hashOf, MAX_FILE_BYTES, statAt, statOfFile } from "./versions.ts";

interface Version {
  bytes: Buffer;
  hash: string;
}

export type Change =
  | { type: "write"; resolved: ResolvedPath; before?: Version; bytes: Buffer }
  | { type: "move"; from: ResolvedPath; to: ResolvedPath; hash: string }
  | { type: "delete"; resolved: ResolvedPath; hash: string };

const LOCK_RETRY_MS = 10;

/** Undefined where there is no file. */
export function versionOf(resolved: ResolvedPath): Version | undefined {
  const stats = statOfFile(resolved);
  if (!stats) return undefined;
  if (stats.size > MAX_FILE_BYTES)
    throw refusal(`${resolved.name} is larger than 16 MB, the most that can be edited. Use a command.`);
  const bytes = fs.readFileSync(resolved.real);
  return { bytes, hash: hashOf(bytes) };
}

/** Stands for what is at a path without following a symlink, or reading a huge file. Null where there is nothing. */
export function hashAt(resolved: ResolvedPath): string | null {
  const stats = statAt(resolved, fs.lstatSync);
  if (!stats) return null;
  if (stats.isSymbolicLink()) return hashOf(LINK + fs.readlinkSync(resolved.real));
  if (stats.size > MAX_FILE_BYTES) return hashOf(`${stats.size} bytes from ${stats.mtimeMs}`);
  return versionOf(resolved)?.hash ?? null;
}

export class Files {
  readonly #locks = new PathLocks();
  readonly #lockFile: string;
  readonly #blobs: BlobStore;

  constructor(lockFile: string, blobs: BlobStore) {
    this.#blobs = blobs;
    this.#lockFile = lockFile;
  }

  read(resolved: ResolvedPath, request: PageRequest): Promise<Page> {
    return this.#locks.read(resolved.real, () => readPage(resolved, request));
  }

  /**
   * Calls `decide`, which looks at the files as they are now, and makes the change that it returns.
   * `record` is called just before the change takes effect. Nothing else runs in between.
   */
  change<Made extends Change>(
    paths: readonly ResolvedPath[],
    decide: () => Made,
    record: (changes: FileChange[]) => void,
    signal: AbortSignal,
  ): Promise<Made> {
    const work = () => {
      for (const { real, name, outside } of paths)
        if (!outside && name !== ".") checkWorkspace(real.slice(0, -name.length - 1) || "/");
      const change = decide();
      apply(change, this.#blobs, record);
      return change;
    };
    return this.exclusively(paths, work, signal);
  }

  /** No reader of these places, and no writer of any Flotilla process, runs while the work does. */
  exclusively<Result>(
    paths: readonly Pick<ResolvedPath, "real">[],
    work: () => Result,
    signal?: AbortSignal,
  ): Promise<Result> {
    return this.#locks.write(
      paths.map(({ real }) => real),
      async () => {
        let unlock = tryLock(this.#lockFile);
        for (; !unlock; unlock = tryLock(this.#lockFile)) await sleep(LOCK_RETRY_MS, undefined, { signal });
        try {
          return work();
        } finally {
          unlock();
        }
      },
    );
  }
}

/** Whatever is likely to fail comes before `record`, so that the journal claims no change that was not made. */
function apply(change: Change, blobs: BlobStore, record: (changes: FileChange[]) => void): void {
  const checkFolder = ({ real }: ResolvedPath) => fs.accessSync(dirname(real), fs.constants.W_OK);
  switch (change.type) {
    case "write": {
      const { resolved, before, bytes } = change;
      const hashes = { before: before ? blobs.keep(before.bytes, before.hash) : null, after: blobs.keep(bytes) };
      replace(resolved, bytes, () => record([{ path: resolved.name, ...hashes }]));
      break;
    }
    case "move": {
      const { from, to, hash } = change;
      fs.mkdirSync(dirname(to.real), { recursive: true });
      [from, to].forEach(checkFolder);
      if (fs.statSync(dirname(from.real)).dev !== fs.statSync(dirname(to.real)).dev) {
        throw refusal(`${from.name} and ${to.name} are on different file systems. Use a command.`);
      }
      const { mode } = blobs.keepAt(from.real) ?? {};
      record([
        { path: from.name, before: hash, after: null, beforeMode: mode },
        { path: to.name, before: null, after: hash, afterMode: mode },
      ]);
      fs.renameSync(from.real, to.real);
      break;
    }
    case "delete":
      checkFolder(change.resolved);
      record([
        {
          path: change.resolved.name,
          before: change.hash,
          after: null,
          beforeMode: blobs.keepAt(change.resolved.real)?.mode,
        },
      ]);
      fs.unlinkSync(change.resolved.real);
      break;
  }
}

export function replace({ real }: Pick<ResolvedPath, "real">, bytes: Buffer, record: () => void, mode?: number): void {
  const old = fs.statSync(real, { throwIfNoEntry: false });
  // A rename would go through a read-only file.
  if (old) fs.accessSync(real, fs.constants.W_OK);
  fs.mkdirSync(dirname(real), { recursive: true });
  // The name is fixed, so that repeating the write after a crash clears the draft away.
  const draft = join(dirname(real), `.flotilla-${hashOf(real).slice(0, 12)}.tmp`);
  try {
    fs.rmSync(draft, { force: true });
    fs.writeFileSync(draft, bytes, { flag: "wx", flush: true, mode: old?.mode });
    if (old && process.getuid?.() === 0) fs.chownSync(draft, old.uid, old.gid);
    const wanted = mode ?? old?.mode;
    if (wanted !== undefined) fs.chmodSync(draft, wanted);
    record();
    fs.renameSync(draft, real);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}
