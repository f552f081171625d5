// Finds the agent files of the workspace and the user, and reads those that have changed.

import { type Dirent, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Definition } from "../../../protocol/index.ts";
import { messageOf, systemCodeOf } from "../../../util/index.ts";
import { foldersDownTo, readText } from "../../os/index.ts";
import { readAgentFile } from "./read.ts";

export { agentFileText } from "./write.ts";

export type AgentFile = { file: string } & ({ definition: Definition } | { problem: string });

const IN_A_PROJECT = [".flotilla/agents", ".claude/agents", ".opencode/agents", ".opencode/agent", ".gemini/agents"];
const IN_THE_HOME = [".claude/agents", ".config/opencode/agents", ".config/opencode/agent", ".gemini/agents"];
export const MAX_AGENT_FILE_BYTES: number = 256 * 1024;
const MAX_FOLDER_DEPTH = 4;
/** These are agents only if they read as one. */
const OFTEN_PROSE = /^(_|(readme|agents|claude|license|changelog|contributing)\.md$)/i;

export class AgentFiles {
  readonly #folders: readonly string[];
  readonly #toolNames: readonly string[];
  readonly #read = new Map<string, { stamp: string; found: AgentFile }>();

  /** With no `cwd`, only the user's own are found. */
  constructor({ home, userHome, cwd }: { home: string; userHome: string; cwd?: string }, toolNames: readonly string[]) {
    const project = (cwd ? foldersDownTo(cwd) : [])
      .reverse()
      .flatMap((folder) => IN_A_PROJECT.map((name) => join(folder, name)));
    this.#folders = [
      ...new Set([...project, join(home, "agents"), ...IN_THE_HOME.map((name) => join(userHome, name))]),
    ];
    this.#toolNames = toolNames;
  }

  /** Nearest first. A file that has not changed gives the same object as before. */
  scan(): AgentFile[] {
    return this.#folders.flatMap((folder) => this.#scanFolder(folder, 1));
  }

  #scanFolder(folder: string, depth: number): AgentFile[] {
    let entries: Dirent[];
    try {
      entries = readdirSync(folder, { withFileTypes: true });
    } catch (error) {
      return /^(ENOENT|ENOTDIR)$/.test(systemCodeOf(error) ?? "") ? [] : [{ file: folder, problem: messageOf(error) }];
    }
    return entries.flatMap((entry) => {
      if (entry.name.startsWith(".") || (entry.name.startsWith("_") && folder.includes("/.gemini/"))) return [];
      const path = `${folder}/${entry.name}`;
      if (/\.md$/i.test(entry.name))
        return [this.#readFile(path)].filter((found) => "definition" in found || !OFTEN_PROSE.test(entry.name));
      return !entry.isFile() && depth < MAX_FOLDER_DEPTH ? this.#scanFolder(path, depth + 1) : [];
    });
  }

  #readFile(file: string): AgentFile {
    try {
      const stats = statSync(file);
      const stamp = `${stats.ino} ${stats.ctimeMs} ${stats.size}`;
      const known = this.#read.get(file);
      if (known?.stamp === stamp) return known.found;
      const text = readText(file, MAX_AGENT_FILE_BYTES);
      const found = { file, definition: readAgentFile(file, text, this.#toolNames) };
      this.#read.set(file, { stamp, found });
      return found;
    } catch (error) {
      return { file, problem: messageOf(error) };
    }
  }
}
