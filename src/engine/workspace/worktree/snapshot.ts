// Commits the files as they are now, on no branch and with an index of its own.
import { execFile } from "node:child_process";
import { existsSync, statSync, writeFileSync } from "node:fs";
import { cp, utimes } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import type { Repository } from "./repository.ts";

export interface Snapshot {
  parent?: string;
  message: string;
  /** Files to take even if they are ignored. */
  forced?: readonly string[];
}

// Git tells time by the second, and so reads again every file that is as new as its index: all of a fresh checkout.
// A mark beside the index tells by the file system's own clock which ones have changed.
const markOf = async (repository: Repository): Promise<string> => `${await repository.index()}.flotilla-mark`;

/** Resolves once any later change to a file is sure to be newer than the mark. */
export async function markUnchanged(repository: Repository): Promise<void> {
  const mark = await markOf(repository);
  function stamp(path: string): number {
    writeFileSync(path, "x");
    return statSync(path).ctimeMs;
  }
  for (const at = stamp(mark); stamp(`${mark}.later`) <= at; ) await sleep(1);
}

export function snapshot(repository: Repository, { parent, message, forced = [] }: Snapshot): Promise<string> {
  return repository.withScratch(async (index) => {
    const [own, mark] = await Promise.all([repository.index(), markOf(repository)]);
    const isMarked = existsSync(mark);
    async function git(args: string[], input?: string[]): Promise<string> {
      if (isMarked) await utimes(index, 0, Date.now() / 1000 + 60);
      return repository.git(args, { index, input: input?.map((item) => `${item}\0`).join("") });
    }
    // A copy knows which files are unchanged. Its time tells git which of those to doubt.
    const [doubtful] = await Promise.all([
      entriesToDoubt(repository, isMarked ? mark : undefined),
      existsSync(own) && cp(own, index, { preserveTimestamps: true }),
    ]);
    // An entry that is written anew has no time and no flag, so git reads its file.
    if (doubtful.length > 0) await git(["update-index", "-z", "--index-info"], doubtful);
    await git(["add", "--all", "--sparse"]);
    if (forced.length > 0) await git(["update-index", "--add", "--remove", "-z", "--stdin"], [...forced]);
    const tree = await git(["write-tree"]);
    return repository.git(["commit-tree", tree, "-m", message, ...(parent ? ["-p", parent] : [])]);
  });
}

/** Those newer than the mark, and those that git has been told to assume unchanged or to skip. */
async function entriesToDoubt(repository: Repository, mark?: string): Promise<string[]> {
  const [found, entries] = await Promise.all([
    mark
      ? promisify(execFile)("find", [".", "-cnewer", mark, "-print0"], { cwd: repository.top, maxBuffer: 2 ** 28 })
      : undefined,
    repository.list(["ls-files", "-z", "--stage", "-v"]),
  ]);
  const changed = new Set(found?.stdout.split("\0"));
  return entries.flatMap((entry) => {
    const path = entry.slice(entry.indexOf("\t") + 1);
    const isHidden = /^[a-zS]/.test(entry) && existsSync(join(repository.top, path));
    return isHidden || changed.has(`./${path}`) ? entry.slice("H ".length) : [];
  });
}
