import { existsSync } from "node:fs";
import { dirname, join } from "node:path";

/** From the root of the git repository down to the folder. Outside one, the folder alone. */
export function foldersDownTo(cwd: string): string[] {
  const folders = [cwd];
  for (let top = cwd; !existsSync(join(top, ".git")); folders.unshift(top)) {
    if (dirname(top) === top) return [cwd];
    top = dirname(top);
  }
  return folders;
}
