// A git directory of Flotilla's own, in the session's folder. It holds the snapshots of the workspace and its worktrees.
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { promisify } from "node:util";
import type { FileChange } from "../../../protocol/index.ts";
import { isIn } from "../../../util/index.ts";
import { type BlobStore, LINK } from "../blob-store.ts";
import { Git, nulTerminated } from "./git.ts";
import { type Borrowed, createRepository, type Repository, repositoryOf } from "./repository.ts";
import { Scanner } from "./scanner.ts";

/** Git's modes for what is not a plain file. */
export const MODES = { absent: "000000", symlink: "120000" } as const;

/** One side of a changed path, as a tree has it. */
export interface TreeEntry {
  mode: string;
  id: string;
}

export interface Difference {
  /** From the top. */
  path: string;
  before: TreeEntry;
  after: TreeEntry;
}

export interface StoreSetup {
  folder: string;
  workspace: string;
  /** Flotilla's own folder. */
  home: string;
  /** Takes the place of the user's repository, on a machine that does not have the workspace. */
  borrowed?: Borrowed;
  env(): NodeJS.ProcessEnv;
  /** Tells whether a rule denies reading a file of the workspace or a worktree, or of the repository around that. */
  denialsIn(root: string, top: string): (path: string) => boolean;
}

// Node's own rm would fill the thread pool that every agent's file access goes through.
export const removeFolder = (path: string): Promise<unknown> => promisify(execFile)("rm", ["-rf", "--", path]);

export class SnapshotStore {
  readonly folder: string;
  readonly git: Git;
  /** The user's, if the workspace is in one. */
  readonly repository?: Repository;
  readonly borrowed: Borrowed;
  readonly #setup: StoreSetup;
  readonly #scanners = new Map<string, Promise<Scanner>>();
  #indexCount = 0;

  static async open(setup: StoreSetup): Promise<SnapshotStore> {
    const { folder, workspace, borrowed } = setup;
    const repository = borrowed ? undefined : await repositoryOf(workspace, setup.env());
    // A kill may have left half of it, or indexes and their locks.
    if (existsSync(folder)) await removeFolder(join(folder, "scratch"));
    rmSync(join(folder, "config.lock"), { force: true });
    rmSync(join(folder, "HEAD.lock"), { force: true });
    mkdirSync(join(folder, "scratch"), { recursive: true });
    const store = new SnapshotStore(setup, repository);
    await createRepository(Git.in(folder, setup.env()), folder, store.borrowed);
    return store;
  }

  private constructor(setup: StoreSetup, repository?: Repository) {
    this.#setup = setup;
    this.folder = setup.folder;
    this.repository = repository;
    this.borrowed = setup.borrowed ?? repository ?? { objectFormat: "sha1", objects: "", shallow: "" };
    this.git = Git.in(setup.folder, setup.env()).with({ GIT_DIR: setup.folder });
  }

  /** That of the workspace, or of the worktree whose agent works in `root`. */
  scannerOf(root: string): Promise<Scanner> {
    const { workspace, env, home, denialsIn } = this.#setup;
    const make = async () => {
      const repository = root === workspace ? this.repository : await repositoryOf(root, env());
      const top = repository?.git.cwd ?? root;
      const indexPath = this.scratchPath();
      // Git's paths are in normal form, and `join` would take long over every file of a large repository.
      const prefix = join(top, "/");
      const isDenied = denialsIn(root, top);
      return new Scanner({
        git: this.git.with({ GIT_WORK_TREE: top, GIT_INDEX_FILE: indexPath }, top),
        indexPath,
        repository,
        zeroId: "0".repeat(this.borrowed.objectFormat === "sha256" ? 64 : 40),
        excluded: isIn(top, home) ? [`/${relative(top, home).replace(/[*?[\\]/g, "\\$&")}/`] : [],
        isDenied: (path) => isDenied(prefix + path),
      });
    };
    const scanner = this.#scanners.get(root) ?? make();
    this.#scanners.set(root, scanner);
    scanner.catch(() => this.#scanners.delete(root));
    return scanner;
  }

  /** For a worktree that has gone. */
  async forget(root: string): Promise<void> {
    const scanner = await this.#scanners.get(root)?.catch(() => undefined);
    this.#scanners.delete(root);
    if (scanner) rmSync(scanner.indexPath, { force: true });
  }

  /** A path that nothing else uses. */
  scratchPath(): string {
    return join(this.folder, "scratch", String(++this.#indexCount));
  }

  commit(tree: string, message: string, parent?: string): Promise<string> {
    return this.git.run(["commit-tree", tree, "-m", message, ...(parent ? ["-p", parent] : [])]);
  }

  /** The tree with these entries put in, by path. */
  async treeWith(tree: string, entries: readonly (readonly [string, TreeEntry])[]): Promise<string> {
    if (entries.length === 0) return tree;
    const git = this.git.with({ GIT_INDEX_FILE: this.scratchPath() });
    const lines = entries.map(([path, { mode, id }]) => `${mode} ${id}\t${path}`);
    await git.run(["read-tree", tree]);
    await git.run(["update-index", "-z", "--index-info"], { input: nulTerminated(lines) });
    return git.run(["write-tree"]);
  }

  async differences(from: string, to: string): Promise<Difference[]> {
    const fields = from === to ? [] : await this.git.list(["diff-tree", "-r", "-z", "--no-renames", from, to]);
    return fields.flatMap((field, index): Difference[] => {
      if (index % 2 === 1) return [];
      const [oldMode = "", newMode = "", oldId = "", newId = ""] = field.slice(1).split(" ");
      return [
        { path: fields[index + 1] ?? "", before: { mode: oldMode, id: oldId }, after: { mode: newMode, id: newId } },
      ];
    });
  }

  /**
   * The same as changes to files, with both sides kept in the blob store. From there on, a change that a command or
   * a merge has made is like an edit. Paths stay from the top.
   */
  async asFileChanges(differences: readonly Difference[], blobs: BlobStore): Promise<FileChange[]> {
    const entries = differences
      .flatMap(({ before, after }) => [before, after])
      .filter(({ mode }) => mode !== MODES.absent);
    const hashes = new Map<TreeEntry | undefined, string>();
    for await (const bytes of this.git.read(entries.map(({ id }) => id))) {
      const entry = entries[hashes.size];
      const content = bytes && entry?.mode === MODES.symlink ? Buffer.concat([Buffer.from(LINK), bytes]) : bytes;
      // The user's repository may have lost an object that was borrowed. No copy is found under its id.
      hashes.set(entry, content ? blobs.keep(content) : (entry?.id ?? ""));
    }
    return differences.map(({ path, before, after }) => {
      const modeOf = ({ mode }: TreeEntry) => Number.parseInt(mode, 8) || undefined;
      // Git knows only whether a file is executable, so any other keeps the mode that it has.
      const keepsMode = before.mode === after.mode && after.mode !== MODES.symlink;
      const modes = keepsMode ? {} : { beforeMode: modeOf(before), afterMode: modeOf(after) };
      return { path, before: hashes.get(before) ?? null, after: hashes.get(after) ?? null, ...modes };
    });
  }
}
