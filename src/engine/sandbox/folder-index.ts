// Finds the paths of interest below some folders. It reads each folder once, and again only after that has changed.

import { type FSWatcher, lstatSync, readFileSync, type Stats, watch } from "node:fs";
import { opendir } from "node:fs/promises";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import pLimit from "p-limit";
import { formatCount } from "../../text/index.ts";
import { attempt } from "../../util/index.ts";

const MAX_FOLDERS = 200_000;
/** A few folders are quicker to check one by one than to watch, and watches are scarce. */
const UNWATCHED_FOLDERS = 200;
/** A folder whose own size is above this has thousands of entries, and is too slow to read again after each change. */
const LARGE_FOLDER_BYTES = 64 * 1024;
const READ_AT_ONCE = 16;
const CHECKED_AT_ONCE = 1000;
/** The kernel drops events when 16,384 are waiting, and Node does not say so. */
const SUSPICIOUS_BURST = 2000;

export interface Search {
  isWanted(path: string): boolean;
  shouldEnter(path: string): boolean;
}

interface Folder {
  inode: number;
  /** Undefined if it changed so lately that another change could leave the same time. */
  changedAt: number | undefined;
  subfolders: Set<string>;
  watcher?: FSWatcher;
}

/** All watchers of a process share one queue and one allowance. */
const watching = { left: undefined as number | undefined, burst: 0, overflows: 0 };

export class FolderIndex {
  readonly #search: Search;
  readonly #folders = new Map<string, Folder>();
  /** By folder. */
  readonly #found = new Map<string, Set<string>>();
  readonly #unwatched = new Set<string>();
  readonly #stale = new Set<string>();
  /** By watched folder, the entries that have come or gone. */
  readonly #touched = new Map<string, Set<string>>();
  #overflows = watching.overflows;
  readonly #oneAtATime = pLimit(1);
  #isClosed = false;

  constructor(search: Search) {
    this.#search = search;
  }

  /** What is there now, below these folders and those of earlier calls. */
  find(starts: readonly string[]): Promise<string[]> {
    return this.#oneAtATime(() => this.#refresh(starts));
  }

  close(): void {
    this.#isClosed = true;
    for (const path of [...this.#folders.keys()]) this.#forget(path);
  }

  async #refresh(starts: readonly string[]): Promise<string[]> {
    // The kernel has queued the events of every change so far, and a whole turn of the event loop delivers them.
    await nextTurn();
    await nextTurn();
    // No watcher sees a folder above a start being moved.
    const unsure = [...starts, ...(this.#overflows === watching.overflows ? this.#unwatched : this.#folders.keys())];
    this.#overflows = watching.overflows;
    for (const [count, path] of unsure.entries()) {
      if (count % CHECKED_AT_ONCE === CHECKED_AT_ONCE - 1) await nextTurn();
      const [known, now] = [this.#folders.get(path), statOf(path)];
      if (!now || now.ino !== known?.inode || now.ctimeMs !== known.changedAt) this.#stale.add(path);
    }
    let looks = 0;
    for (const [path, names] of [...this.#touched]) {
      this.#touched.delete(path);
      this.#update(path, names);
      looks += names.size;
      if (looks < CHECKED_AT_ONCE) continue;
      looks = 0;
      await nextTurn();
    }
    const queue = [...new Set([...this.#stale, ...starts.filter((path) => !this.#folders.has(path))])];
    this.#stale.clear();
    while (queue.length > 0 && !this.#isClosed) {
      if (this.#folders.size > MAX_FOLDERS) {
        for (const path of queue) this.#stale.add(path);
        throw new Error(`it has over ${formatCount(MAX_FOLDERS)} folders to look through`);
      }
      const batch = [...new Set(queue.splice(-READ_AT_ONCE))];
      for (const path of (await Promise.all(batch.map((each) => this.#read(each)))).flat()) queue.push(path);
      for (const path of starts) if (queue.length === 0 && this.#isLost(path)) queue.push(path);
    }
    if (this.#isClosed) throw new Error("it was closed");
    return [...this.#found.values()].flatMap((paths) => [...paths]);
  }

  /** It was forgotten with a folder above it, which does not lead back to it. */
  #isLost(path: string): boolean {
    return !this.#folders.has(path) && statOf(path) !== undefined;
  }

  /** Returns the subfolders that are yet to be read. */
  async #read(path: string): Promise<string[]> {
    const stats = statOf(path);
    if (stats?.ino !== this.#folders.get(path)?.inode) this.#forget(path);
    if (!stats) return [];
    const earlier = this.#folders.get(path);
    this.#unwatch(earlier);
    // Some file systems keep whole seconds, and the rest the time of the kernel's last tick.
    const isSettled = Date.now() - stats.ctimeMs > (stats.ctimeMs % 1000 === 0 ? 2000 : 50);
    const folder: Folder = {
      inode: stats.ino,
      changedAt: isSettled ? stats.ctimeMs : undefined,
      subfolders: earlier?.subfolders ?? new Set(),
      watcher: this.#watch(path, stats.size),
    };
    this.#folders.set(path, folder);
    this.#unwatched[folder.watcher ? "delete" : "add"](path);

    const [found, subfolders] = [new Set<string>(), new Set<string>()];
    const prefix = join(path, "/");
    try {
      for await (const entry of await opendir(path, { bufferSize: 1024 })) {
        const child = prefix + entry.name;
        if (this.#search.isWanted(child)) found.add(child);
        if (entry.isDirectory() && this.#search.shouldEnter(child)) subfolders.add(child);
      }
    } catch {
      // What was found before still holds, and the folder is tried again next time.
      this.#stale.add(path);
      return [];
    }
    if (this.#folders.get(path) !== folder) return [];
    for (const gone of folder.subfolders) if (!subfolders.has(gone)) this.#forget(gone);
    folder.subfolders = subfolders;
    this.#keepFound(path, found);
    return [...subfolders].filter((child) => !this.#folders.has(child));
  }

  /** Looks at these entries alone. A subfolder among them is left to be read. */
  #update(path: string, names: ReadonlySet<string>): void {
    const folder = this.#folders.get(path);
    if (!folder) return;
    const found = this.#found.get(path) ?? new Set<string>();
    for (const name of names) {
      const child = join(path, name);
      const stats = entryAt(child);
      if (stats && this.#search.isWanted(child)) found.add(child);
      else found.delete(child);
      if (stats?.isDirectory() && this.#search.shouldEnter(child)) {
        folder.subfolders.add(child);
        this.#stale.add(child);
      } else if (folder.subfolders.delete(child)) this.#forget(child);
    }
    this.#keepFound(path, found);
  }

  #keepFound(path: string, found: Set<string>): void {
    if (found.size > 0) this.#found.set(path, found);
    else this.#found.delete(path);
  }

  #notice(path: string, name: string | null): void {
    const names = this.#touched.get(path) ?? new Set<string>();
    if (!name || name === "." || names.size >= CHECKED_AT_ONCE) this.#stale.add(path);
    else this.#touched.set(path, names.add(name));
  }

  #forget(path: string): void {
    const folder = this.#folders.get(path);
    this.#unwatch(folder);
    for (const each of [this.#folders, this.#found, this.#unwatched]) each.delete(path);
    for (const child of folder?.subfolders ?? []) this.#forget(child);
  }

  #watch(path: string, size: number): FSWatcher | undefined {
    if (this.#unwatched.size < UNWATCHED_FOLDERS && size < LARGE_FOLDER_BYTES) return undefined;
    watching.left ??= watchAllowance();
    if (watching.left <= 0) return undefined;
    try {
      // An event about the folder itself is named after the end of this path, and no entry can be named so.
      const watcher = watch(`${path}/.`, { persistent: false }, (event, name) => {
        countEvent();
        if (event === "rename") this.#notice(path, name);
      });
      watching.left -= 1;
      return watcher.on("error", () => this.#stale.add(path));
    } catch {
      return undefined;
    }
  }

  #unwatch(folder: Folder | undefined): void {
    if (!folder?.watcher) return;
    folder.watcher.close();
    folder.watcher = undefined;
    watching.left = (watching.left ?? 0) + 1;
  }
}

const entryAt = (path: string): Stats | undefined => attempt(() => lstatSync(path, { throwIfNoEntry: false }));

function statOf(path: string): Stats | undefined {
  const stats = entryAt(path);
  return stats?.isDirectory() ? stats : undefined;
}

/** Most of the user's allowance is left to editors. Only Linux queues an event before the change returns. */
const watchAllowance = (): number =>
  Math.floor(Number(attempt(() => readFileSync("/proc/sys/fs/inotify/max_user_watches", "utf8")) ?? 0) / 3);

function countEvent(): void {
  if (watching.burst === 0) setImmediate(() => (watching.burst = 0)).unref();
  if (++watching.burst === SUSPICIOUS_BURST) watching.overflows += 1;
}
