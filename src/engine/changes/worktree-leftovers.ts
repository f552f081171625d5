// What a worktree holds besides its sources, which a merge does not take along.

import { join, relative } from "node:path";
import type { Worktree } from "../../protocol/index.ts";
import { installedOnlyIn, isProvided, sortLeftovers, withoutDependencies } from "../workspace/index.ts";
import type { LeftBehind } from "./merging.ts";

interface Contents {
  /** What git ignores, from the worktree's top. */
  ignored: Promise<string[]>;
  /** What file tools and merges wrote, from its root. */
  written: readonly string[];
  /** Where the ignored files are to be set aside. */
  folder: string;
}

export async function findLeftBehind(worktree: Worktree, { ignored, written, folder }: Contents): Promise<LeftBehind> {
  const listed = await ignored;
  // An edit to a copy of the user's ignored files is set aside, like a new one.
  const edited = written
    .filter((name) => isProvided(worktree, name))
    .map((name) => relative(worktree.path, join(worktree.root, name)));
  const [{ names, dropped }, installed] = await Promise.all([
    sortLeftovers(worktree, [...withoutDependencies(worktree, listed), ...edited]),
    installedOnlyIn(worktree, listed),
  ]);
  return { installed, leftOut: names.length + dropped.length > 0 ? { names, dropped, folder } : undefined };
}
