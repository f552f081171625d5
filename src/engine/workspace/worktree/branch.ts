// The branch in the user's repository that keeps an agent's work while it is not merged.

import { mkdir } from "node:fs/promises";
import { basename, join } from "node:path";
import type { Worktree } from "../../../protocol/index.ts";
import { COMMITTER, type Git, nulTerminated } from "../snapshots/git.ts";
import { isLinked } from "../snapshots/repository.ts";
import { type Difference, MODES, removeFolder, type SnapshotStore } from "../snapshots/store.ts";

/**
 * Puts the work on the branch, as its last commit. Only the files that the agent changed go there: if the user had
 * uncommitted changes in them, a commit before it holds those.
 */
export async function keepOnBranch(
  store: SnapshotStore,
  { base, branch, path }: Worktree,
  work: string,
  message: string,
): Promise<boolean> {
  const user = store.repository?.git;
  const differences = await store.differences(base, work);
  if (!user || differences.length === 0 || isLinked(path) || (await ownerOf(user, branch)) === "user") return false;
  const scratch = store.scratchPath();
  const GIT_DIR = await user.run(["rev-parse", "--absolute-git-dir"]);
  const git = user.with({ GIT_DIR, GIT_INDEX_FILE: join(scratch, "index") });
  await mkdir(scratch);
  try {
    let commit = await store.git.run(["rev-parse", "--quiet", "--verify", `${base}^`], { orCode: 1 });
    await git.run(["read-tree", commit || "--empty"]);
    let tree = await git.run(["write-tree"]);
    for (const [side, source, text] of [
      ["before", base, "The uncommitted changes that a Flotilla agent started from"],
      ["after", work, message],
    ] as const) {
      await stage(store, git, { folder: join(scratch, side), source, differences, side });
      const next = await git.run(["write-tree"]);
      if (next !== tree) commit = await git.run(["commit-tree", next, "-m", text, ...(commit ? ["-p", commit] : [])]);
      tree = next;
    }
    await user.run(["update-ref", `refs/heads/${branch}`, commit]);
    return true;
  } finally {
    await removeFolder(scratch);
  }
}

interface Staging {
  folder: string;
  /** The tree, in the store, that has this side of the differences. */
  source: string;
  differences: readonly Difference[];
  side: "before" | "after";
}

/** By way of real files, as `git add` would, so that a file that a filter encrypts is never stored in the clear. */
async function stage(store: SnapshotStore, git: Git, { folder, source, differences, side }: Staging): Promise<void> {
  const paths = (areAbsent: boolean) =>
    differences.flatMap((each) => ((each[side].mode === MODES.absent) === areAbsent ? each.path : []));
  await mkdir(folder);
  const from = store.git.with({ GIT_WORK_TREE: folder, GIT_INDEX_FILE: `${folder}.index` }, folder);
  await from.run(["read-tree", source]);
  const attributes = (await from.list(["ls-files", "-z"])).filter((path) => basename(path) === ".gitattributes");
  await from.run(["checkout-index", "-f", "-z", "--stdin"], { input: nulTerminated([...attributes, ...paths(false)]) });
  const to = git.with({ GIT_WORK_TREE: folder }, folder);
  await to.run(["update-index", "--force-remove", "-z", "--stdin"], { input: nulTerminated(paths(true)) });
  await to.run(["update-index", "--add", "--replace", "-z", "--stdin"], { input: nulTerminated(paths(false)) });
}

export async function dropBranch(git: Git, branch: string): Promise<void> {
  if ((await ownerOf(git, branch)) === "flotilla") await git.run(["update-ref", "-d", `refs/heads/${branch}`]);
}

/** The branch becomes the user's once they commit on it, and while they have it checked out. */
async function ownerOf(git: Git, branch: string): Promise<"flotilla" | "user" | undefined> {
  const tip = await git.run(["for-each-ref", "--format=%(committeremail)%(worktreepath)", `refs/heads/${branch}`]);
  if (!tip) return undefined;
  return tip === `<${COMMITTER}>` ? "flotilla" : "user";
}
