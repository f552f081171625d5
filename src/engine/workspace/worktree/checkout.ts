// Makes a worktree, and takes one away. It is a repository of its own, so nothing that git does there reaches the user's.
import { execFile } from "node:child_process";
import { constants, existsSync } from "node:fs";
import { cp, mkdir, rename, writeFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { type Batch, refusal, type Worktree } from "../../../protocol/index.ts";
import { foldersUpFrom } from "../../os/index.ts";
import { type Borrowed, createRepository, isLinked, type Repository } from "../snapshots/repository.ts";
import type { Scanner } from "../snapshots/scanner.ts";
import { removeFolder, type SnapshotStore } from "../snapshots/store.ts";
import { dropBranch } from "./branch.ts";

/** Ignored files that an agent has made are kept up to this size in all. Beyond it they are build output. */
const MAX_KEPT_KB = 5 * 1024;
const MAX_MEASURED = 1000;

type Place = Pick<Worktree, "path" | "root" | "branch">;

/** `root` is the parent's workspace, and `parent` its scanner. */
export async function openWorktree(
  store: SnapshotStore,
  parent: Scanner,
  root: string,
  { path, branch }: Pick<Worktree, "path" | "branch">,
): Promise<Worktree> {
  if (!store.repository)
    throw refusal(`git ignores ${root}, or cannot read its repository, so a worktree would not have its files`);
  const own = join(path, relative(parent.top, root));
  const [tree, scanner] = await Promise.all([parent.take(), makeRepository(store, { path, root: own, branch })]);
  const base = commitBase(store, tree);
  await switchTo(scanner, { tree, branch, base });
  // A check may need the files that no snapshot holds.
  for (const name of parent.leftOut)
    if (existsSync(join(parent.top, name))) await copyAsIs(join(parent.top, name), join(path, name));
  return { path, root: own, branch, base: await base, openedAt: Date.now() };
}

/** Makes one for work that was done elsewhere: it began at the commit `base`, and its files are those of `tree`. */
export async function restoreWorktree(
  store: SnapshotStore,
  place: Place,
  { base, tree }: { base: string; tree: string },
): Promise<Worktree> {
  await switchTo(await makeRepository(store, place), { tree, branch: place.branch, base });
  return { ...place, base, openedAt: Date.now() };
}

async function makeRepository(store: SnapshotStore, place: Place): Promise<Scanner> {
  const { path, root } = place;
  // A crash may have left the start of one.
  if (existsSync(path)) await dropWorktree(store, place);
  await mkdir(root, { recursive: true });
  if (store.repository) await createOwnRepository(store, store.repository, path);
  else await createRepository(store.git.with({ GIT_DIR: undefined }), join(path, ".git"), borrowingFrom(store));
  return store.scannerOf(root);
}

const borrowingFrom = ({ borrowed, folder }: SnapshotStore): Borrowed => ({
  ...borrowed,
  objects: join(folder, "objects"),
});

const copyAsIs = (from: string, to: string): Promise<void> =>
  cp(from, to, { preserveTimestamps: true, verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE });

/** On top of the user's HEAD, so that the agent sees the history. */
export async function commitBase(store: SnapshotStore, tree: string): Promise<string> {
  const head = await store.repository?.git.run(["rev-parse", "--quiet", "--verify", "HEAD"], { orCode: 1 });
  return store.commit(tree, "The state that a Flotilla agent started from", head);
}

/** With the user's refs, name and remotes, for `git diff main`, `git describe` and `git commit`. */
async function createOwnRepository(store: SnapshotStore, user: Repository, path: string): Promise<void> {
  const { git, exclude } = user;
  const folder = join(path, ".git");
  const [refs, settings] = await Promise.all([
    git.run(["for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/remotes"]),
    git.list(["config", "-z", "--local", "--get-regexp", "^(user\\.(name|email)|remote\\..*\\.url)$"], { orCode: 1 }),
    createRepository(git, folder, borrowingFrom(store)),
  ]);
  if (refs) await writeFile(join(folder, "packed-refs"), `${refs}\n`);
  if (existsSync(exclude)) await cp(exclude, join(folder, "info", "exclude"), { dereference: true });
  for (const setting of settings)
    await git.run(["config", "--file", join(folder, "config"), ...setting.split(/\n(.*)/s, 2)]);
}

/** Makes a linked worktree a repository of its own, which can read the store's commits. A second call finishes one that was cut off. */
export async function unlinkWorktree(store: SnapshotStore, { path, root }: Worktree): Promise<void> {
  const link = join(path, ".git");
  if (!store.repository || existsSync(join(link, "index"))) return;
  if (isLinked(path)) {
    await removeFolder(await store.repository.git.with({}, path).run(["rev-parse", "--absolute-git-dir"]));
    await removeFolder(link);
  }
  await store.forget(root);
  await createOwnRepository(store, store.repository, path);
}

/** Checks out a tree, and has the worktree's own git agree: the tree is its index, and `base` its HEAD. */
export async function switchTo(
  scanner: Scanner,
  { tree, branch, base }: { tree: string; branch: string; base: string | Promise<string> },
): Promise<void> {
  const { top, indexPath, repository } = scanner;
  async function moveHead(): Promise<Repository> {
    const commit = await base;
    if (!repository) throw refusal(`${top} is no longer a git repository`);
    await repository.git.run(["update-ref", `refs/heads/${branch}`, commit]);
    await repository.git.run(["symbolic-ref", "HEAD", `refs/heads/${branch}`]);
    return repository;
  }
  const files = scanner.checkOut(tree);
  // Even after a failure, nothing is left writing there.
  const [{ index }] = await Promise.all([moveHead(), files]).finally(() => files);
  await cp(indexPath, index, { preserveTimestamps: true });
}

/** Of the ignored files and folders that have been made in a worktree, the smallest are kept. */
export async function sortLeftovers(
  { path }: Worktree,
  listed: readonly string[],
): Promise<{ names: string[]; dropped: string[] }> {
  // Git lists both a folder that ignores itself and what is in it.
  const folders = new Set(listed);
  const made = listed.filter((name) => !foldersUpFrom(dirname(name)).some((folder) => folders.has(`${folder}/`)));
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
  { path, root, branch }: Place,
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
  if (isLinked(trash)) await git?.run(["worktree", "remove", "--force", "--force", path], { orCode: 128 });
  if (git) await dropBranch(git, branch);
  await removeFolder(trash);
}
