// What a session is opened with.
import type { OwnDefinition, SessionOverrides } from "../../protocol/index.ts";
import type { OwnModel } from "../agents/index.ts";
import type { Role } from "../journal/index.ts";
import type { SettingsOptions } from "../settings/index.ts";
import type { CustomTool } from "../tools/index.ts";

export interface OpenOptions extends SettingsOptions {
  choices?: SessionOverrides;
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
