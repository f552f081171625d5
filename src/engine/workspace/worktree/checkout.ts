// Makes a worktree, and takes one away. It is a repository of its own, so nothing that git does there reaches the user's.
import { execFile } from "node:child_process";
import { constants, existsSync } from "node:fs";
import { cp, mkdir, rename, writeFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { type Batch, refusal, type Worktree } from "../../../protocol/index.ts";
import { lstatIfFile } from "../blob-store.ts";
import { createRepository, type Repository } from "../snapshots/repository.ts";
import type { Scanner } from "../snapshots/scanner.ts";
import { removeFolder, type SnapshotStore } from "../snapshots/store.ts";

/** Ignored files that an agent has made are kept up to this size in all. Beyond it they are build output. */
const MAX_KEPT_KB = 5 * 1024;
const MAX_MEASURED = 1000;

/** `root` is the parent's workspace. */
export async function openWorktree(
  store: SnapshotStore,
  root: string,
  { path, branch }: Pick<Worktree, "path" | "branch">,
): Promise<Worktree> {
  const { repository } = store;
  if (!repository)
    throw refusal(`git ignores ${root}, or cannot read its repository, so a worktree would not have its files`);
  const parent = await store.scannerOf(root);
  const own = join(path, relative(parent.top, root));
  async function makeRepository(user: Repository): Promise<Scanner> {
    // A crash may have left the start of one.
    if (existsSync(path)) await dropWorktree(store, { path, root: own, branch });
    await mkdir(own, { recursive: true });
    await createRepository(user.git, join(path, ".git"), { ...user, objects: join(store.folder, "objects") });
    await copyRefs(user, join(path, ".git"));
    return store.scannerOf(own);
  }
  const tree = parent.take();
  const [base, scanner] = await Promise.all([
    tree.then((present) => commitBase(store, present)),
    makeRepository(repository),
  ]);
  await scanner.checkOut(await tree);
  await moveHead(scanner, branch, base);
  // A check may need the files that no snapshot holds.
  for (const name of parent.leftOut)
    if (existsSync(join(parent.top, name))) await copyAsIs(join(parent.top, name), join(path, name));
  return { path, root: own, branch, base, openedAt: Date.now() };
}

const copyAsIs = (from: string, to: string): Promise<void> =>
  cp(from, to, { preserveTimestamps: true, verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE });

/** On top of the user's HEAD, so that the agent sees the history. */
export async function commitBase(store: SnapshotStore, tree: string): Promise<string> {
  const head = await store.repository?.git.run(["rev-parse", "--quiet", "--verify", "HEAD"], { orCode: 1 });
  return store.commit(tree, "The state that a Flotilla agent started from", head);
}

/** For `git diff main` and `git describe`. */
async function copyRefs({ git, exclude }: Repository, gitFolder: string): Promise<void> {
  const refs = await git.run([
    "for-each-ref",
    "--format=%(objectname) %(refname)",
    "refs/heads",
    "refs/tags",
    "refs/remotes",
  ]);
  if (refs) await writeFile(join(gitFolder, "packed-refs"), `${refs}\n`);
  if (existsSync(exclude)) await cp(exclude, join(gitFolder, "info", "exclude"), { dereference: true });
}

/** Has the worktree's own git agree with what the scanner has just checked out. */
export async function moveHead({ top, indexPath, repository }: Scanner, branch: string, commit: string): Promise<void> {
  if (!repository) throw refusal(`${top} is no longer a git repository`);
  await Promise.all([
    cp(indexPath, repository.index, { preserveTimestamps: true }),
    repository.git.run(["update-ref", `refs/heads/${branch}`, commit]),
  ]);
  await repository.git.run(["symbolic-ref", "HEAD", `refs/heads/${branch}`]);
}

/** Of the ignored files and folders that have been made in a worktree, the smallest are kept. */
export async function sortLeftovers(
  { path }: Worktree,
  made: readonly string[],
): Promise<{ names: string[]; dropped: string[] }> {
  if (made.length === 0) return { names: [], dropped: [] };
  const usage = await new Promise<string>((resolve) =>
    execFile("du", ["-sk", "--", ...made.slice(0, MAX_MEASURED)], { cwd: path }, (_, stdout) => resolve(stdout)),
  );
  const sizes = [...usage.matchAll(/^(\d+)\t(.*)$/gm)].sort((a, b) => Number(a[1]) - Number(b[1]));
  const kept = new Set<string>();
  let total = 0;
  for (const [, size, name = ""] of sizes) {
    total += Number(size);
    if (total <= MAX_KEPT_KB) kept.add(name);
  }
  return { names: made.filter((name) => kept.has(name)), dropped: made.filter((name) => !kept.has(name)) };
}

export async function dropWorktree(
  store: SnapshotStore,
  { path, root, branch }: Pick<Worktree, "path" | "root" | "branch">,
  { names = [], folder = "" }: Partial<Batch["leftOut"]> = {},
): Promise<void> {
  for (const name of names.filter((each) => existsSync(join(path, each)))) {
    await mkdir(dirname(join(folder, name)), { recursive: true });
    await rename(join(path, name), join(folder, name));
  }
  const trash = `${path}.trash`;
  // One of the two folders stays until the branch has gone, since recovery looks for them.
  if (existsSync(path)) {
    if (existsSync(trash)) await removeFolder(trash);
    await rename(path, trash);
  }
  await store.forget(root);
  const { git } = store.repository ?? {};
  // A worktree from journal format 1 is linked to the user's repository.
  if (lstatIfFile(join(trash, ".git")))
    await git?.run(["worktree", "remove", "--force", "--force", path], { orCode: 128 });
  if (await git?.run(["for-each-ref", `refs/heads/${branch}`]))
    await git?.run(["update-ref", "-d", `refs/heads/${branch}`]);
  await removeFolder(trash);
}
