// Finds the agent files of the workspace and the user.

import { basename, join } from "node:path";
import type { Definition } from "../../../protocol/index.ts";
import { foldersDownTo } from "../../os/index.ts";
import { type Found, MarkdownFiles } from "../markdown-files.ts";
import { readAgentFile } from "./read.ts";

export { descriptionIn } from "./read.ts";
export { agentFileText } from "./write.ts";

export type AgentFile = Found<{ definition: Definition }>;

const IN_A_PROJECT = [".claude/agents", ".opencode/agents", ".opencode/agent", ".gemini/agents"];
const IN_THE_HOME = [".claude/agents", ".config/opencode/agents", ".config/opencode/agent", ".gemini/agents"];
/** These are agents only if they read as one. */
const OFTEN_PROSE = /^(_|(readme|agents|claude|license|changelog|contributing)\.md$)/i;

interface Places {
  home: string;
  userHome: string;
  /** Without it, only the user's own are found. */
  cwd?: string;
  imports?: boolean;
}

export class AgentFiles {
  readonly #folders: readonly string[];
  readonly #files: MarkdownFiles<{ definition: Definition }>;

  constructor({ home, userHome, cwd, imports = true }: Places, toolNames: readonly string[]) {
    const [inProject, inHome] = imports ? [IN_A_PROJECT, IN_THE_HOME] : [[], []];
    const project = (cwd ? foldersDownTo(cwd) : [])
      .reverse()
      .flatMap((folder) => [".flotilla/agents", ...inProject].map((name) => join(folder, name)));
    this.#folders = [...new Set([...project, join(home, "agents"), ...inHome.map((name) => join(userHome, name))])];
    this.#files = new MarkdownFiles((file, text) => ({ definition: readAgentFile(file, text, toolNames) }));
  }

  /** Nearest first. A file that has not changed gives the same object as before. */
  scan(): AgentFile[] {
    return this.#folders
      .flatMap((folder) => this.#files.below(folder, (name) => name.startsWith("_") && folder.includes("/.gemini/")))
      .filter((found) => "definition" in found || !OFTEN_PROSE.test(basename(found.file)));
  }
}
