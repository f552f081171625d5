// What an agent has done in its worktree.
import { readdir } from "node:fs/promises";
import { join, relative } from "node:path";
import { refusal, type Worktree } from "../../../protocol/index.ts";
import { lstatIfFile } from "../blob-store.ts";
import { differences, MODES } from "./differences.ts";
import type { Repository } from "./repository.ts";
import { snapshot } from "./snapshot.ts";

/** The worktree's files as one commit on its base. `written` are taken even if they are ignored. */
export async function commitWork(
  own: Repository,
  { base, path, root }: Worktree,
  message: string,
  written: readonly string[],
): Promise<string> {
  const forced = written.filter((name) => !name.startsWith("/")).map((name) => relative(path, join(root, name)));
  const commit = await snapshot(own, { parent: base, message, forced });
  // A file that it has only had git forget is not deleted.
  const forgotten = (await differences(own, base, commit))
    .filter((each) => each.modes[1] === MODES.absent && lstatIfFile(join(path, each.path)))
    .map((each) => each.path);
  return forgotten.length > 0 ? snapshot(own, { parent: base, message, forced: [...forced, ...forgotten] }) : commit;
}

/** After a switch to another commit, what is missing from the files is no change of the agent's. */
export async function checkOnCourse(own: Repository, { base, branch }: Worktree): Promise<void> {
  if (await own.git(["rev-list", "--max-count=1", base, `refs/heads/${branch}`, "--not", "HEAD"]))
    throw refusal(`it switched or reset its worktree away from ${branch}, which began at ${base.slice(0, 10)}`);
}

export async function keepOnBranch(own: Repository, { branch }: Worktree, commit: string): Promise<void> {
  await own.git(["symbolic-ref", "HEAD", `refs/heads/${branch}`]);
  await own.git(["reset", "--quiet", commit]);
}

/** A submodule is an empty folder in a worktree, and git would not see what is put there. */
export async function checkSubmodules(own: Repository, work: string): Promise<void> {
  const entries = await own.list(["ls-tree", "-r", "-d", "-z", work]);
  for (const path of entries
    .filter((entry) => entry.startsWith(MODES.submodule))
    .map((entry) => entry.replace(/^[^\t]*\t/, "")))
    if ((await readdir(join(own.top, path)).catch(() => [])).length > 0)
      throw refusal(
        `${path} is a submodule, or a repository of its own, and the changes in it are only in ${join(own.top, path)}`,
      );
}
