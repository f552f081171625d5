// What an agent has done in its worktree.

import { join, relative } from "node:path";
import { refusal, type Worktree } from "../../../protocol/index.ts";
import { lstatIfFile } from "../blob-store.ts";
import type { Git } from "../snapshots/git.ts";
import { isMisnamed } from "../snapshots/scanner.ts";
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
  const forgotten = (await store.differences(base, tree)).filter(
    (each) => each.after.mode === MODES.absent && lstatIfFile(join(path, each.path)),
  );
  if (forgotten.length === 0) return tree;
  const whole = await own.take(path, [...forced, ...forgotten.map((each) => each.path)]);
  // Nor is one that no snapshot can hold any more.
  const leftOut = forgotten.filter((each) => own.leftOut.has(each.path));
  return store.treeWith(
    whole,
    leftOut.map((each) => [each.path, each.before]),
  );
}

/** Passes on what `treeOfWork` returns, and rejects if that is not a true picture of the agent's work. */
export async function checkWork(store: SnapshotStore, worktree: Worktree, work: Promise<string>): Promise<string> {
  const [tree] = await Promise.all([work, checkRefs(store, worktree)]);
  const [problem] = await changesLeftOut(store, worktree);
  if (problem) throw refusal(`${problem}, so its change cannot be merged`);
  return tree;
}

async function checkRefs(store: SnapshotStore, { base, branch, root }: Worktree): Promise<void> {
  const { repository } = await store.scannerOf(root);
  if (!repository) return;
  const [leftBehind, setAside] = await Promise.all([
    repository.git.run(["rev-list", "--max-count=1", base, `refs/heads/${branch}`, "--not", "HEAD"]),
    refsSetAside(store, repository.git),
  ]);
  // After a switch to another commit, what is missing from the files is no change of the agent's.
  if (leftBehind)
    throw refusal(`it switched or reset its worktree away from ${branch}, which began at ${base.slice(0, 10)}`);
  if (setAside.length > 0)
    throw refusal(`it left work in ${setAside.join(" and ")}. Resume it, and have it bring that back or delete it`);
}

/** Says of each changed file that the latest snapshot lacks why it does. */
export async function changesLeftOut(store: SnapshotStore, { path, root, openedAt }: Worktree): Promise<string[]> {
  return [...(await store.scannerOf(root)).leftOut].flatMap((name) => {
    if (isMisnamed(name)) return `the name of ${name} is not UTF-8`;
    const stats = lstatIfFile(join(path, name));
    if (!stats || Math.floor(stats.ctimeMs) <= (openedAt ?? Infinity)) return [];
    return `${name} ${stats.size > MAX_FILE_BYTES ? "is larger than 16 MB" : "is denied by a rule"}`;
  });
}

/** The branches and the stash that hold commits of the agent's own which its HEAD lacks. They would go with the worktree. */
async function refsSetAside(store: SnapshotStore, git: Git): Promise<string[]> {
  const input = await git.run(["for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/stash"]);
  // The store reads the user's commits, and not the agent's.
  const known = await store.git.run(["cat-file", "--batch-check=%(rest)"], { input });
  const names = new Set(known.split("\n"));
  const own = [...input.matchAll(/ (.*)/g)].flatMap(([, name = ""]) => (names.has(name) ? [] : name));
  const unmerged =
    own.length > 0 && (await git.run(["for-each-ref", "--format=%(refname)", "--no-merged=HEAD", ...own]));
  return unmerged ? unmerged.split("\n") : [];
}
