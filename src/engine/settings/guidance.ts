// The project's instructions for agents: AGENTS.md, or else CLAUDE.md, in each folder from its root down.
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { messageOf } from "../../protocol/index.ts";
import { foldersDownTo } from "./repository.ts";

export interface Guidance {
  /** Relative to the workspace. */
  name: string;
  text: string;
}

const MAX_FILE_BYTES = 1024 * 1024;

const hasContent = (path: string): boolean => existsSync(path) && statSync(path).size > 0;

export function readGuidance(
  cwd: string,
  mayRead: (path: string) => boolean,
  warn: (text: string) => void,
): Guidance[] {
  const folders = foldersDownTo(cwd);
  return folders.flatMap((folder) => {
    const path = ["AGENTS.md", "CLAUDE.md"].map((name) => join(folder, name)).find(hasContent);
    if (!path || !mayRead(path)) return [];
    try {
      // A cloned repository must not be able to put one of the user's own files into a request.
      if (relative(folders[0] ?? cwd, realpathSync(path)).startsWith("../"))
        throw new Error("it links to a file outside the project");
      const stats = statSync(path);
      if (!stats.isFile() || stats.size > MAX_FILE_BYTES) throw new Error("it must be a file of at most 1 MB");
      const text = new TextDecoder().decode(readFileSync(path)).replaceAll("\r\n", "\n").trim();
      if (text.includes("\0")) throw new Error("it is not UTF-8 text");
      return text ? { name: relative(cwd, path), text } : [];
    } catch (error) {
      warn(`${path} is not given to the agents: ${messageOf(error)}.`);
      return [];
    }
  });
}
