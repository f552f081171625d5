import { existsSync } from "node:fs";
import { join } from "node:path";
import { foldersUpFrom, isRepositoryTop } from "../os/index.ts";

/** From the root of the git repository down to the folder. Outside one, the folder alone. */
export function foldersDownTo(cwd: string): string[] {
  const folders = foldersUpFrom(cwd);
  const top = folders.find(isRepositoryTop) ?? folders.find((folder) => existsSync(join(folder, ".git"))) ?? cwd;
  return folders.slice(0, folders.indexOf(top) + 1).reverse();
}
