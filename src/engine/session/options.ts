// What a session is opened with, and where that leads on disk.
import { realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { type Choices, misuse, type OwnDefinition } from "../../protocol/index.ts";
import type { Environment, SettingsInput, SettingsRequest } from "../settings/index.ts";
import type { CustomTool } from "../tools/index.ts";
import { machineConcurrency } from "./machine.ts";
import type { OwnModel } from "./model-book.ts";

export interface Location {
  cwd?: string;
  home?: string;
  env?: Environment;
}

/**
 * A `server`, or a process in the background, is joined by whoever else wants the session. A `script` has no person at it,
 * whoever looks in. A `teammate` is in a pane, and waits for its person without limit.
 */
export type Role = "server" | "script" | "teammate";

export interface OpenOptions extends Location {
  configFile?: string;
  settings?: SettingsInput;
  choices?: Choices;
  model?: OwnModel;
  /** The kind of the main agent, in place of the orchestrator. */
  agent?: string;
  /** A session's id, or true for the workspace's latest. */
  resume?: string | true;
  /** A new session is deleted when it closes, if nothing happened in it. */
  discardIfUnused?: boolean;
  role?: Role;
  tools?: readonly CustomTool[];
  agents?: readonly OwnDefinition[];
}

/** For another session than the one that the flags were given for. It has its own settings file and choices. */
export const reopening = (options: OpenOptions, resume: string): OpenOptions => ({
  ...options,
  choices: undefined,
  configFile: undefined,
  agent: undefined,
  resume,
});

export const userHomeOf = (env: Environment): string => env.HOME || homedir();

export const homeOf = ({ home, env = process.env }: Location): string =>
  resolve(home ?? (env.FLOTILLA_HOME?.trim() || join(userHomeOf(env), ".flotilla")));

export function workspaceOf({ cwd = "." }: Location): string {
  try {
    if (statSync(cwd).isDirectory()) return realpathSync.native(cwd);
  } catch {
    // Whatever the cause, the way out is the same.
  }
  throw misuse(`The workspace ${resolve(cwd)} is not a folder that can be opened.`);
}

export const settingsRequestOf = (options: OpenOptions): SettingsRequest => ({
  home: homeOf(options),
  cwd: workspaceOf(options),
  env: options.env ?? process.env,
  autoConcurrency: machineConcurrency(),
  configFile: options.configFile && resolve(options.configFile),
  overrides: options.settings,
});
