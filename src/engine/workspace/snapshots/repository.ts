// Finds the parts of the repository that holds a folder. Flotilla reads them, and writes there only to keep a branch.

import { copyFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isRepositoryTop } from "../../os/index.ts";
import { lstatIfFile } from "../blob-store.ts";
import { isInRepository } from "../git.ts";
import { Git } from "./git.ts";

export interface Repository {
  /** Runs at its top. */
  git: Git;
  objectFormat: string;
  objects: string;
  index: string;
  exclude: string;
  shallow: string;
}

/** The objects that a git directory of Flotilla's own reads from another. */
export type Borrowed = Pick<Repository, "objectFormat" | "objects" | "shallow">;

/** A worktree from journal format 1 is linked to the user's repository, and has its branch there checked out. */
export const isLinked = (top: string): boolean => Boolean(lstatIfFile(join(top, ".git")));

/** Undefined outside a repository, and for a folder that its repository ignores. */
export async function repositoryOf(folder: string, env: NodeJS.ProcessEnv): Promise<Repository | undefined> {
  if (!isInRepository(folder)) return undefined;
  const git = Git.in(folder, env);
  const paths = ["objects", "index", "info/exclude", "shallow"].flatMap((name) => ["--git-path", name]);
  const [found, ignored] = await Promise.all([
    git.run(["rev-parse", "--path-format=absolute", "--show-toplevel", "--show-object-format", ...paths], {
      orCode: 128,
    }),
    isRepositoryTop(folder)
      ? ""
      : git
          .with({ GIT_LITERAL_PATHSPECS: "0" })
          .run(["check-ignore", "."], { orCode: 1 })
          .catch(() => ""),
  ]);
  const [top, objectFormat = "", objects = "", index = "", exclude = "", shallow = ""] = found.split("\n");
  return top && shallow && !ignored
    ? { git: git.with({}, top), objectFormat, objects, index, exclude, shallow }
    : undefined;
}

/**
 * Makes a git directory that takes files byte for byte, with no filter and no change of line ends. It borrows the
 * objects of another, and never adds to them.
 */
export async function createRepository(
  git: Git,
  folder: string,
  { objectFormat, objects, shallow }: Borrowed,
): Promise<void> {
  await git.run([
    "init",
    "--quiet",
    "--template=",
    `--object-format=${objectFormat}`,
    ...(basename(folder) === ".git" ? [dirname(folder)] : ["--bare", folder]),
  ]);
  mkdirSync(join(folder, "info"), { recursive: true });
  writeFileSync(join(folder, "info", "attributes"), "* -text -filter -ident -working-tree-encoding\n");
  writeFileSync(join(folder, "objects", "info", "alternates"), `${objects}\n`);
  if (existsSync(shallow)) copyFileSync(shallow, join(folder, "shallow"));
}
