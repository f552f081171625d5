// The project's instructions for agents: AGENTS.md, or else CLAUDE.md, in each folder from its root down.

import { existsSync, realpathSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { messageOf } from "../../util/index.ts";
import { foldersDownTo, readText } from "../os/index.ts";

export interface Instructions {
  /** Relative to the workspace. */
  name: string;
  text: string;
}

const hasContent = (path: string): boolean => existsSync(path) && statSync(path).size > 0;

export function readInstructions(
  cwd: string,
  mayRead: (path: string) => boolean,
  warn: (text: string) => void,
): Instructions[] {
  const folders = foldersDownTo(cwd);
  return folders.flatMap((folder) => {
    const path = ["AGENTS.md", "CLAUDE.md"].map((name) => join(folder, name)).find(hasContent);
    if (!path || !mayRead(path)) return [];
    try {
      // A cloned repository must not be able to put one of the user's own files into a request.
      if (relative(folders[0] ?? cwd, realpathSync(path)).startsWith("../"))
        throw new Error("it links to a file outside the project");
      const text = readText(path).replaceAll("\r\n", "\n").trim();
      return text ? { name: relative(cwd, path), text } : [];
    } catch (error) {
      warn(`${path} is not given to the agents: ${messageOf(error)}.`);
      return [];
    }
  });
}
