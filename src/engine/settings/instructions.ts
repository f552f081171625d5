// The project's instructions for agents: AGENTS.md, or else CLAUDE.md, in each folder, and the files that those import.

import { realpathSync, statSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { mentionsIn } from "../../text/index.ts";
import { attempt, isIn, messageOf } from "../../util/index.ts";
import { foldersDownTo, readText } from "../os/index.ts";

export interface Instructions {
  /** Relative to the workspace. */
  name: string;
  text: string;
}

export interface InstructionRules {
  cwd: string;
  /** Whether CLAUDE.md is read, and `@path` followed. */
  imports: boolean;
  mayRead(path: string): boolean;
  warn(text: string): void;
}

const MAX_HOPS = 4;
const MAX_FILES = 40;

function hasContent(path: string): boolean {
  const stats = attempt(() => statSync(path, { throwIfNoEntry: false }));
  return stats !== undefined && stats.size > 0 && !stats.isDirectory();
}

/** Those of each folder from the project's top down to the workspace. */
export const readInstructions = (rules: InstructionRules): Instructions[] =>
  instructionsIn(foldersDownTo(rules.cwd), rules);

export function instructionsIn(
  folders: readonly string[],
  { cwd, imports, mayRead, warn }: InstructionRules,
): Instructions[] {
  const seen = new Set<string>();
  function read(path: string, hops: number, importer = ""): Instructions[] {
    if (!mayRead(path) || seen.size >= MAX_FILES) return [];
    try {
      const real = realpathSync(path);
      // A cloned repository must not be able to put one of the user's own files into a request.
      if (!isIn(foldersDownTo(cwd)[0] ?? cwd, real))
        throw new Error(`it ${real === path ? "is" : "links to a file"} outside the project`);
      if (isIn(cwd, importer) && !isIn(cwd, real)) throw new Error("it is outside the workspace");
      if (seen.has(real)) return [];
      seen.add(real);
      const text = readText(path).replaceAll("\r\n", "\n").trim();
      const imported = imports && hops < MAX_HOPS ? mentionsIn(text).map((name) => resolve(dirname(path), name)) : [];
      const own = text ? [{ name: relative(cwd, path), text }] : [];
      return [...imported.filter(hasContent).flatMap((each) => read(each, hops + 1, real)), ...own];
    } catch (error) {
      warn(`${path} is not given to the agents: ${messageOf(error)}.`);
      return [];
    }
  }
  const names = imports ? ["AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md"] : ["AGENTS.md"];
  return folders.flatMap((folder) => {
    const path = names.map((name) => join(folder, name)).find(hasContent);
    return path ? read(path, 0) : [];
  });
}
