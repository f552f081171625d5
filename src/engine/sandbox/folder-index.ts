// Finds the paths of interest below some folders. It reads each folder once, and again only after that has changed.
import { type FSWatcher, lstatSync, readFileSync, watch } from "node:fs";
import { opendir } from "node:fs/promises";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { formatCount } from "../../text/index.ts";

const MAX_FOLDERS = 200_000;
/** A few folders are quicker to check one by one than to watch, and watches are scarce. */
const UNWATCHED_FOLDERS = 200;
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
  subfolders: string[];
  watcher?: FSWatcher;
}

/** All watchers of a process share one queue and one allowance. */
const watching = { left: undefined as number | undefined, burst: 0, overflows: 0 };

export class FolderIndex {
  readonly #search: Search;
  readonly #folders = new Map<string, Folder>();
  /** By folder. */
  readonly #found = new Map<string, string[]>();
  readonly #unwatched = new Set<string>();
  readonly #stale = new Set<string>();
  #overflows = watching.overflows;
  #latest: Promise<unknown> = Promise.resolve();
  #isClosed = false;

  constructor(search: Search) {
    this.#search = search;
  }

  /** What is there now, below these folders and those of earlier calls. */
  find(starts: readonly string[]): Promise<string[]> {
    const found = this.#latest.then(() => this.#refresh(starts));
    this.#latest = found.catch(() => {});
    return found;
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
    return [...this.#found.values()].flat();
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
      subfolders: earlier?.subfolders ?? [],
      watcher: this.#watch(path),
    };
    this.#folders.set(path, folder);
    this.#unwatched[folder.watcher ? "delete" : "add"](path);

    const [found, subfolders]: [string[], Set<string>] = [[], new Set()];
    try {
      for await (const entry of await opendir(path, { bufferSize: 1024 })) {
        const child = join(path, entry.name);
        if (this.#search.isWanted(child)) found.push(child);
        if (entry.isDirectory() && this.#search.shouldEnter(child)) subfolders.add(child);
      }
    } catch {
      // What was found before still holds, and the folder is tried again next time.
      this.#stale.add(path);
      return [];
    }
    if (this.#folders.get(path) !== folder) return [];
    for (const gone of folder.subfolders) if (!subfolders.has(gone)) this.#forget(gone);
    folder.subfolders = [...subfolders];
    if (found.length > 0) this.#found.set(path, found);
    else this.#found.delete(path);
    return folder.subfolders.filter((child) => !this.#folders.has(child));
  }

  #forget(path: string): void {
    const folder = this.#folders.get(path);
    this.#unwatch(folder);
    for (const each of [this.#folders, this.#found, this.#unwatched]) each.delete(path);
    for (const child of folder?.subfolders ?? []) this.#forget(child);
  }

  #watch(path: string): FSWatcher | undefined {
    if (this.#unwatched.size < UNWATCHED_FOLDERS) return undefined;
    watching.left ??= watchAllowance();
    if (watching.left <= 0) return undefined;
    try {
      const watcher = watch(path, { persistent: false }, (event) => {
        countEvent();
        if (event === "rename") this.#stale.add(path);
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

function statOf(path: string): { ino: number; ctimeMs: number } | undefined {
  try {
    const stats = lstatSync(path);
    return stats.isDirectory() ? stats : undefined;
  } catch {
    return undefined;
  }
}

/** Most of the user's allowance is left to editors. Only Linux queues an event before the change returns. */
function watchAllowance(): number {
  try {
    return Math.floor(Number(readFileSync("/proc/sys/fs/inotify/max_user_watches", "utf8")) / 3);
  } catch {
    return 0;
  }
}

function countEvent(): void {
  if (watching.burst === 0) setImmediate(() => (watching.burst = 0)).unref();
  if (++watching.burst === SUSPICIOUS_BURST) watching.overflows += 1;
}
