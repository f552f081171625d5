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
