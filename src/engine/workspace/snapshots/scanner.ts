// Takes snapshots of one folder. An index of its own tells which files are unchanged, so one costs about a `git status`.

import { execFile } from "node:child_process";
import { accessSync, constants, cpSync, existsSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import pLimit from "p-limit";
import { formatCount } from "../../../text/index.ts";
import { attempt } from "../../../util/index.ts";
import { lstatIfFile } from "../blob-store.ts";
import { MAX_FILE_BYTES } from "../versions.ts";
import { type Git, nulTerminated, TooLarge } from "./git.ts";
import type { Repository } from "./repository.ts";

/** Of the files that one snapshot has to copy. Those that a repository has committed need no copy. */
const MAX_NEW_FILES = 100_000;
const MAX_NEW_BYTES = 1024 ** 3;
const MAX_LISTING_MS = 20_000;
/** A file that is being written can make git give up. */
const MAX_TRIES = 3;
const FILES_BETWEEN_YIELDS = 500;

/** Left out wherever they are not tracked, also if no .gitignore says so. */
const ALWAYS_IGNORED = ["node_modules/", ".venv/", "__pycache__/", ".flotilla-*.tmp"];
const FILES_OUTSIDE_GIT = ["-name", ".git", "-prune", "-o", "!", "-type", "d"];
const INDEX_ENTRY = /(\S) (\d+) (\w+) (\d)\t([^\0]*)\0(?: {2}.*\n){4} {2}size: (\d+).*\n?/g;

interface ScannerSetup {
  /** Runs in the session's git directory, with the folder's top as its work tree and with the scanner's index. */
  git: Git;
  indexPath: string;
  /** The repository whose top the folder is, if any. */
  repository?: Repository;
  /** The id that stands for no object, in this repository's format. */
  zeroId: string;
  /** Flotilla's own home, as a pattern, if that lies within. */
  excluded: string[];
  isDenied(path: string): boolean;
}

export class Scanner {
  readonly top: string;
  readonly git: Git;
  readonly indexPath: string;
  readonly repository?: Repository;
  /** The files that are denied, too large or misnamed, as far as snapshots have met them. Paths are from the top. */
  readonly leftOut: Set<string> = new Set();
  /** The modes of the files that snapshots have copied and that only their owner may read. A tree has no place for those. */
  readonly privateModes: Map<string, number> = new Map();
  readonly #setup: ScannerSetup;
  readonly #oneAtATime = pLimit(1);
  /** Tracked files that the index does not hold yet. Unset until the index has been made. */
  #unseen?: string[];
  #tree?: string;
  /** A file that was written just after the last checkout, as a timestamp. It is used while the index is racy. */
  #mark?: { path: string; at: number };

  constructor(setup: ScannerSetup) {
    this.#setup = setup;
    this.top = setup.git.cwd;
    this.git = setup.git;
    this.indexPath = setup.indexPath;
    this.repository = setup.repository;
  }

  /** Returns the tree of the whole top. Only what lies `within` is brought up to date. `forced` are taken even if ignored. */
  take(within: string = this.top, forced: readonly string[] = []): Promise<string> {
    return this.#oneAtATime(async () => {
      for (let tries = 1; ; tries++) {
        try {
          return await this.#afterCheckout(() => this.#take(relative(this.top, within) || ".", forced));
        } catch (error) {
          [this.#unseen, this.#tree, this.#mark] = [undefined, undefined, undefined];
          if (tries === MAX_TRIES || error instanceof TooLarge) throw error;
        }
      }
    });
  }

  /** Makes the files those of a tree. Files that no snapshot holds stay. */
  checkOut(tree: string): Promise<void> {
    return this.#oneAtATime(async () => {
      await this.git.run(["read-tree", "-u", "--reset", tree]);
      [this.#unseen, this.#tree] = [this.#unseen ?? [], tree];
      this.#mark = { path: `${this.indexPath}.mark`, at: Date.now() };
      await writeMark(this.#mark.path);
    });
  }

  /** The ignored files and folders that no snapshot holds. */
  ignored(): Promise<string[]> {
    return this.#oneAtATime(() =>
      this.git.list(["ls-files", "-z", "--others", "--ignored", "--directory", ...this.#excludes]),
    );
  }

  /**
   * Git compares times in seconds, so after a checkout its index is "racy", and it would read every file again.
   * The mark tells by the file system's own clock which have changed, and git is made to trust the rest.
   */
  async #afterCheckout(take: () => Promise<string>): Promise<string> {
    const [mark, began] = [this.#mark, new Date()];
    if (!mark) return take();
    this.#trustIndex();
    const tree = await take();
    utimesSync(this.indexPath, began, began);
    if (began.getTime() - mark.at > 2000) this.#mark = undefined;
    return tree;
  }

  #trustIndex(): void {
    if (this.#mark) utimesSync(this.indexPath, new Date(), Date.now() / 1000 + 60);
  }

  /** The files of the index that have changed since the mark. */
  async #newerThanMark(): Promise<string[]> {
    if (!this.#mark) return [];
    const args = [".", ...FILES_OUTSIDE_GIT, "-cnewer", this.#mark.path, "-print0"];
    const [{ stdout }, held] = await Promise.all([
      promisify(execFile)("find", args, { cwd: this.top, maxBuffer: 2 ** 28 }),
      this.git.list(["ls-files", "-z"]),
    ]);
    const newer = new Set(stdout.split("\0").map((path) => path.slice("./".length)));
    return held.filter((path) => newer.has(path));
  }

  async #take(within: string, forced: readonly string[]): Promise<string> {
    const unseen = this.#unseen ?? (await this.#startIndex());
    const [recent, statuses, untracked] = await Promise.all([
      this.#newerThanMark(),
      this.git.list(["diff-files", "-z", "--name-status", "--", within]),
      this.#untracked(within),
    ]);
    const indexed = statuses.filter((_, index) => index % 2 === 1);
    const deleted = new Set(indexed.filter((_, index) => statuses[2 * index] === "D"));
    const present = [...new Set([...indexed, ...untracked, ...unseen, ...recent, ...forced])].filter(
      (path) => !deleted.has(path),
    );
    const added = await this.#worthTaking(present);
    for (const path of this.leftOut) if (!lstatIfFile(join(this.top, path))) this.leftOut.delete(path);
    for (const path of [...indexed, ...untracked].filter(isMisnamed)) if (!added.has(path)) this.leftOut.add(path);
    const removed = indexed.filter((path) => !added.has(path));
    // An entry that is written anew has no time, so git reads its file.
    await this.#remove([...removed, ...recent]);
    await this.#updateIndex(["--add", "--remove", "--replace", "--stdin"], [...added]);
    if ([...added].some(isIgnoreFile)) await this.#dropIgnored(forced);
    if (added.size + removed.length + recent.length > 0) this.#tree = undefined;
    this.#unseen = [];
    this.#tree ??= await this.git.run(["write-tree"]);
    return this.#tree;
  }

  /**
   * Starts from a copy of the repository's index, so that no committed file is read. Returns the files that it cannot
   * vouch for: those that git was told to overlook, and those whose stored size shows a filter or other line ends.
   */
  async #startIndex(): Promise<string[]> {
    const { repository, isDenied } = this.#setup;
    for (const path of [this.indexPath, `${this.indexPath}.lock`]) rmSync(path, { force: true });
    if (!repository || !existsSync(repository.index)) return [];
    cpSync(repository.index, this.indexPath, { preserveTimestamps: true });
    const listing = await this.git.run(["ls-files", "-z", "--stage", "-v", "--debug"]).catch(() => undefined);
    if (listing === undefined) {
      // It is split, or in some other way of no use outside its repository.
      rmSync(this.indexPath);
      return repository.git.list(["ls-files", "-z"]);
    }
    const entries: { id: string; path: string; size: string; isPlain: boolean }[] = [];
    for (const [, tag, mode, id = "", stage, path = "", size = ""] of listing.matchAll(INDEX_ENTRY)) {
      const isPlain = tag === "H" && stage === "0" && mode !== "160000" && Number(size) <= MAX_FILE_BYTES;
      if (entries.push({ id, path, size, isPlain: isPlain && !isDenied(path) }) % FILES_BETWEEN_YIELDS === 0)
        await nextTurn();
    }
    const input = entries.map(({ id }) => `${id}\n`).join("");
    const sizes = (await this.git.run(["cat-file", "--batch-check=%(objectsize)", "--buffer"], { input })).split("\n");
    const doubtful = entries.flatMap(({ path, size, isPlain }, index) =>
      isPlain && sizes[index] === size ? [] : path,
    );
    await this.#remove(doubtful);
    return doubtful;
  }

  /** Git does not look into a nested repository unless the index has an entry there, so each gets one for a moment. */
  async #untracked(within: string): Promise<string[]> {
    const found = await this.git.list(["ls-files", "-z", "--others", ...this.#excludes, "--", within], {
      timeoutMs: MAX_LISTING_MS,
    });
    const markers = found.flatMap((path) => (path.endsWith("/") ? `${path}.flotilla-nested` : []));
    if (markers.length === 0) return found;
    const entries = markers.map((path) => `100644 ${this.#setup.zeroId.replace(/0$/, "1")}\t${path}`);
    await this.#updateIndex(["--replace", "--index-info"], entries);
    return this.#untracked(within).finally(() => this.#remove(markers));
  }

  async #worthTaking(paths: readonly string[]): Promise<Set<string>> {
    const tooMany = `it has more than ${formatCount(MAX_NEW_FILES)} files, or 1 GB, that git neither tracks nor ignores`;
    if (paths.length > MAX_NEW_FILES) throw new TooLarge(tooMany);
    const taken = new Set<string>();
    let bytes = 0;
    for (const [index, path] of paths.entries()) {
      if (index % FILES_BETWEEN_YIELDS === FILES_BETWEEN_YIELDS - 1) await nextTurn();
      const real = join(this.top, path);
      const stats = lstatIfFile(real);
      const isReadable = stats && (stats.isSymbolicLink() || attempt(() => accessSync(real, constants.R_OK) ?? true));
      this.leftOut.delete(path);
      if (!isReadable) continue;
      if (stats.size > MAX_FILE_BYTES || this.#setup.isDenied(path)) this.leftOut.add(path);
      else {
        taken.add(path);
        bytes += stats.size;
        if (stats.mode & 0o077) this.privateModes.delete(path);
        else this.privateModes.set(path, stats.mode);
      }
    }
    if (bytes > MAX_NEW_BYTES) throw new TooLarge(tooMany);
    return taken;
  }

  /** What a snapshot took before a .gitignore named it, such as build output, is let go again. */
  async #dropIgnored(forced: readonly string[]): Promise<void> {
    const args = ["ls-files", "-z", "--cached", "--ignored", ...this.#excludes];
    const [ignored, tracked = []] = await Promise.all([this.git.list(args), this.#setup.repository?.git.list(args)]);
    const kept = new Set([...tracked, ...forced]);
    await this.#remove(ignored.filter((path) => !kept.has(path)));
  }

  #remove(paths: readonly string[]): Promise<void> {
    const entries = paths.map((path) => `0 ${this.#setup.zeroId}\t${path}`);
    return this.#updateIndex(["--index-info"], entries);
  }

  async #updateIndex(args: readonly string[], items: readonly string[]): Promise<void> {
    if (items.length === 0) return;
    await this.git.run(["update-index", "-z", ...args], { input: nulTerminated(items) });
    // The write has given the index the present time again.
    this.#trustIndex();
  }

  get #excludes(): string[] {
    const { repository, excluded } = this.#setup;
    const own = repository && existsSync(repository.exclude) ? [`--exclude-from=${repository.exclude}`] : [];
    return ["--exclude-standard", ...own, ...[...ALWAYS_IGNORED, ...excluded].map((pattern) => `--exclude=${pattern}`)];
  }
}

export const isIgnoreFile = (path: string): boolean => basename(path) === ".gitignore";

/** A name that is not UTF-8 reaches Flotilla damaged, and cannot be opened. */
export const isMisnamed = (path: string): boolean => path.includes("\uFFFD");

/** Resolves once any later change to a file is sure to be newer than the mark. */
async function writeMark(path: string): Promise<void> {
  function stamp(file: string): number {
    writeFileSync(file, "x");
    return statSync(file).ctimeMs;
  }
  for (const at = stamp(path); stamp(`${path}.later`) <= at; ) await sleep(1);
}
