// The library. All that is exported here is a promise to programs, so it is kept small.

import type { LanguageModelV3 } from "@ai-sdk/provider";
import * as engine from "./engine/index.ts";
import type { OwnDefinition } from "./protocol/index.ts";
import { createSession, type QuestionHandler, type Session } from "./surfaces/library/index.ts";

export type {
  CustomTool as Tool,
  OwnModel,
  Script,
  ScriptedModel,
  ScriptedReply,
  ScriptedRequest,
  SettingsInput as Settings,
} from "./engine/index.ts";
export { scriptedModel } from "./engine/index.ts";
export type {
  AgentReport,
  MapReport,
  OwnDefinition as AgentDefinition,
  PublicEvent as SessionEvent,
  Question,
  SessionResult,
  Status,
  Usage,
} from "./protocol/index.ts";
export { FlotillaError } from "./protocol/index.ts";
export type {
  Delegated,
  Mapped,
  QuestionHandler,
  Session,
  TypedDelegation as Delegation,
  TypedMapRequest as MapRequest,
  TypedRow as MapRow,
} from "./surfaces/library/index.ts";

export interface SessionOptions {
  /** The workspace. The default is the current folder. */
  cwd?: string;
  /** Where settings and sessions are kept. The default is `FLOTILLA_HOME`, or `~/.flotilla`. */
  home?: string;
  /** Read for keys and settings, and given to commands. The default is `process.env`. */
  env?: Readonly<Record<string, string | undefined>>;
  /** `provider/id`, or an AI SDK model, alone or with its limits. The default comes from the settings. */
  model?: string | LanguageModelV3 | engine.OwnModel;
  /** As in `config.yaml`. They go over the files and the environment. */
  settings?: engine.SettingsInput;
  tools?: readonly engine.CustomTool[];
  agents?: readonly OwnDefinition[];
  /** The id of a session to reopen. */
  resume?: string;
  /** Answers questions and approvals. Without it, what would ask for approval is denied. */
  onQuestion?: QuestionHandler;
}

export async function openSession(options: SessionOptions = {}): Promise<Session> {
  const { cwd, home, env, model, settings, tools, agents, resume, onQuestion } = options;
  const named = typeof model === "string" ? { choices: engine.readFlags({ model }) } : {};
  const own = model && typeof model === "object" ? { model: "doStream" in model ? { model } : model } : {};
  return createSession(
    await engine.openSession({ cwd, home, env, settings, tools, agents, resume, ...named, ...own }),
    onQuestion,
  );
}

/** Gives `run` the type of what `input` describes. */
export const defineTool = <Input>(tool: engine.CustomTool<Input>): engine.CustomTool<Input> => tool;
