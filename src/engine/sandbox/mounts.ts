// Expands the patterns of a sandbox policy, since the sandbox takes only paths.

import { existsSync, realpathSync } from "node:fs";
import { basename } from "node:path";
import picomatch from "picomatch";
import { isIn } from "../../util/index.ts";
import { PROTECTED_FOLDERS, type SandboxPolicy } from "../policy/index.ts";
import { FolderIndex } from "./folder-index.ts";
import type { Mounts } from "./runtime.ts";

const isProtected = (path: string): boolean => PROTECTED_FOLDERS.includes(basename(path).toLowerCase());

type Matcher = (path: string) => boolean;

/** The mounts of one workspace or worktree, under one set of deny rules. */
export class MountResolver {
  readonly #isUnreadable: Matcher;
  readonly #isUnwritable: Matcher;
  readonly #bases: string[];
  readonly #index: FolderIndex;

  constructor({ reading, writing }: SandboxPolicy["denied"]) {
    const [isUnreadable, isUnwritable] = [matcherOf(reading), matcherOf(writing)];
    this.#isUnreadable = isUnreadable;
    this.#isUnwritable = isUnwritable;
    this.#bases = [...reading, ...writing].map((glob) => picomatch.scan(glob, { unescape: true }).base || "/");
    this.#index = new FolderIndex({
      isWanted: (path) => isProtected(path) || isUnreadable(path) || isUnwritable(path),
      shouldEnter: (path) => !isProtected(path) && !path.endsWith("/node_modules") && !isUnreadable(path),
    });
  }

  async resolve({ writable, readOnly, hidden, readable }: SandboxPolicy): Promise<Mounts> {
    const isOpen = (path: string) => !this.#isUnreadable(path);
    const starts = existing([...writable, ...this.#bases]);
    // With its slash, a start that is a symlink stands for the folder that it leads to.
    const folders = starts.filter(isOpen).map((path) => (realpathSync.native(path) === path ? path : `${path}/`));
    const found = await this.#index.find(folders);
    const closed = existing([
      ...readOnly,
      ...found.filter(isProtected),
      ...[...starts, ...found].filter((path) => isOpen(path) && this.#isUnwritable(path)),
    ]);
    return {
      writable: existing(writable).filter((path) => isOpen(path) && !closed.some((folder) => isIn(folder, path))),
      readOnly: closed,
      hidden: existing([...hidden, ...[...starts, ...found].filter(this.#isUnreadable)]),
      readable: readable.filter(isOpen),
    };
  }

  close(): void {
    this.#index.close();
  }
}

/** For a path that is not there, the runtime would make a file. */
const existing = (paths: readonly string[]): string[] => [...new Set(paths)].filter((path) => existsSync(path));

function matcherOf(globs: string[]): Matcher {
  // This runs for every file, and picomatch's own matcher costs several times as much.
  const patterns = globs.map((glob) => picomatch.makeRe(glob, { dot: true, flags: "is" }));
  return (path) => globs.includes(path) || patterns.some((pattern) => pattern.test(path));
}
