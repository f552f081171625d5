// Makes a worktree, and takes one away.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, rename } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { promisify } from "node:util";
import pLimit from "p-limit";
import { type Batch, refusal, type Worktree } from "../../../protocol/index.ts";
import { Repository } from "./repository.ts";
import { markUnchanged, snapshot } from "./snapshot.ts";

/** Git reads the records of all worktrees as it adds or removes one, and fails at one that is half written. */
const oneAtATime = pLimit(1);

// Node's own rm would fill the thread pool that every agent's file access goes through.
export const removeFolder = (path: string): Promise<unknown> => promisify(execFile)("rm", ["-rf", "--", path]);

export const ignoredIn = (repository: Repository): Promise<string[]> =>
  repository.list(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]);

/** The ignored files and folders that have been made in a worktree, from its top. */
export const leftoversIn = async (own: Repository): Promise<string[]> =>
  (await ignoredIn(own)).filter((name) => !/(^|\/)__pycache__\//.test(name));

export async function openWorktree(
  parent: Repository,
  root: string,
  { path, branch }: Pick<Worktree, "path" | "branch">,
): Promise<Worktree> {
  const head = parent.git(["rev-parse", "--quiet", "--verify", "HEAD"], { orCode: 1 });
  const [base, ignored] = await Promise.all([
    head.then((commit) =>
      snapshot(parent, { parent: commit || undefined, message: "The state that a Flotilla agent started from" }),
    ),
    ignoredIn(parent),
  ]);
  if (ignored.some((name) => `${root}/`.startsWith(join(parent.top, name))))
    throw refusal(`git ignores ${root}, so a worktree would not have its files`);
  // A crash may have left the start of one.
  if (existsSync(path)) await dropWorktree(parent, { path, branch });
  await oneAtATime(() =>
    parent.git(["worktree", "add", "--quiet", "--force", "--no-checkout", "-B", branch, path, base]),
  );
  const checkout = new Repository(path, parent.setup);
  await Promise.all([checkout.git(["read-tree", "-u", "--reset", base]), checkout.index()]);
  await markUnchanged(checkout);
  const own = join(path, relative(parent.top, root));
  await mkdir(own, { recursive: true });
  return { path, root: own, branch, base };
}

export async function dropWorktree(
  parent: Repository,
  { path, branch }: Pick<Worktree, "path" | "branch">,
  { names = [], folder = "" }: Partial<Batch["leftOut"]> = {},
): Promise<void> {
  for (const name of names.filter((each) => existsSync(join(path, each)))) {
    await mkdir(dirname(join(folder, name)), { recursive: true });
    await rename(join(path, name), join(folder, name));
  }
  const trash = `${path}.trash`;
  // One of the two folders stays until git has forgotten the worktree, since recovery looks for them.
  if (existsSync(path)) {
    if (existsSync(trash)) await removeFolder(trash);
    await rename(path, trash);
  }
  await oneAtATime(async () => {
    await parent.git(["worktree", "remove", "--force", "--force", path], { orCode: 128 });
    await parent.git(["update-ref", "-d", `refs/heads/${branch}`]);
  });
  await removeFolder(trash);
}
