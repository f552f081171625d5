import { existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";

/** The folder, and each above it. */
export const foldersUpFrom = (path: string): string[] => [
  path,
  ...(dirname(path) === path ? [] : foldersUpFrom(dirname(path))),
];

/** An empty `.git` folder, such as the sandbox puts there to keep the name from being taken, does not count. */
export function isRepositoryTop(folder: string): boolean {
  const git = join(folder, ".git");
  return existsSync(git) && (statSync(git).isFile() || existsSync(join(git, "HEAD")));
}

/** From the root of the git repository down to the folder. Outside one, the folder alone. */
export function foldersDownTo(cwd: string): string[] {
  const folders = foldersUpFrom(cwd);
  const top = folders.find(isRepositoryTop) ?? folders.find((folder) => existsSync(join(folder, ".git"))) ?? cwd;
  return folders.slice(0, folders.indexOf(top) + 1).reverse();
}
