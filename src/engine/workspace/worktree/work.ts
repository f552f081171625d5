// What an agent has done in its worktree, and the branch that keeps it while it is not merged.

import { rmSync } from "node:fs";
import { join, relative } from "node:path";
import { refusal, type Worktree } from "../../../protocol/index.ts";
import { lstatIfFile } from "../blob-store.ts";
import { nulTerminated } from "../snapshots/git.ts";
import { MODES, type SnapshotStore } from "../snapshots/store.ts";
import { MAX_FILE_BYTES } from "../versions.ts";

/** The tree of the worktree's files. `written` are taken even if they are ignored. */
export async function treeOfWork(
  store: SnapshotStore,
  { base, path, root }: Worktree,
  written: readonly string[],
): Promise<string> {
  const own = await store.scannerOf(root);
  const forced = written.filter((name) => !name.startsWith("/")).map((name) => relative(path, join(root, name)));
  const tree = await own.take(path, forced);
  // A file that it has only had git ignore is not deleted.
  const forgotten = (await store.differences(base, tree))
    .filter((each) => each.after.mode === MODES.absent && lstatIfFile(join(path, each.path)))
    .map((each) => each.path);
  return forgotten.length > 0 ? own.take(path, [...forced, ...forgotten]) : tree;
}

/** Throws if its tree is not a true picture of the agent's work. To be called after `treeOfWork`. */
export async function checkWork(store: SnapshotStore, { base, branch, path, root, openedAt }: Worktree): Promise<void> {
  const { repository, leftOut } = await store.scannerOf(root);
  // After a switch to another commit, what is missing from the files is no change of the agent's.
  if (await repository?.git.run(["rev-list", "--max-count=1", base, `refs/heads/${branch}`, "--not", "HEAD"]))
    throw refusal(`it switched or reset its worktree away from ${branch}, which began at ${base.slice(0, 10)}`);
  for (const name of leftOut) {
    const stats = lstatIfFile(join(path, name));
    if (!stats || Math.floor(stats.ctimeMs) <= (openedAt ?? Infinity)) continue;
    throw refusal(
      `${name} ${stats.size > MAX_FILE_BYTES ? "is larger than 16 MB" : "is denied by a rule"}, so its change cannot be merged`,
    );
  }
}

/**
 * Puts the work on a branch of the user's repository, as its last commit. Only the files that the agent changed go
 * there: if the user had uncommitted changes in them, a commit before it holds those.
 */
export async function keepOnBranch(
  store: SnapshotStore,
  { base, branch, path }: Worktree,
  work: string,
  message: string,
): Promise<boolean> {
  const { repository } = store;
  const differences = await store.differences(base, work);
  // A worktree from journal format 1 has that branch checked out.
  if (!repository || differences.length === 0 || lstatIfFile(join(path, ".git"))) return false;
  const indexPath = store.scratchPath();
  const git = store.git.with({ GIT_INDEX_FILE: indexPath, GIT_WORK_TREE: path }, path);
  const head = await git.run(["rev-parse", "--quiet", "--verify", `${base}^`], { orCode: 1 });
  await git.run(["read-tree", head || "--empty"]);
  let [commit, tree] = [head, await git.run(["write-tree"])];
  for (const [side, text] of [
    ["before", "The uncommitted changes that a Flotilla agent started from"],
    ["after", message],
  ] as const) {
    const input = nulTerminated(differences.map((each) => `${each[side].mode} ${each[side].id}\t${each.path}`));
    await git.run(["update-index", "--replace", "-z", "--index-info"], { input });
    const next = await git.run(["write-tree"]);
    if (next !== tree) commit = await store.commit(next, text, commit);
    tree = next;
  }
  rmSync(indexPath);
  const revisions = [commit, ...(head ? [`^${head}`] : [])].map((each) => `${each}\n`).join("");
  await store.git.run(["pack-objects", "--quiet", "--revs", join(repository.objects, "pack", "pack")], {
    input: revisions,
  });
  await repository.git.run(["update-ref", `refs/heads/${branch}`, commit]);
  return true;
}
