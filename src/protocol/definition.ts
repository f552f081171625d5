// A kind of agent.
import { misuse } from "./errors.ts";
import type { Effort, ResearchDepth } from "./overrides.ts";

/** What a program may say about a kind of its own. */
export interface OwnDefinition {
  name: string;
  /** When to use it. The delegating model chooses by this. */
  description: string;
  prompt: string;
  /** Left out, it has all of its parent's workspace tools. */
  tools?: string[];
  /** A size, or `provider/id`. */
  model?: string;
  maxSteps?: number;
}

/** Narrows what the session's rules permit, so `allow` only lifts an earlier restriction. The last match wins. */
export interface Restriction {
  tool: string;
  /** A command, path, host or kind of agent, with `*` for any text. */
  pattern: string;
  action: "allow" | "ask" | "deny";
}

export interface Definition extends OwnDefinition {
  effort?: Effort;
  /** Tools that it does not get, whatever `tools` says. */
  without?: string[];
  restrictions?: Restriction[];
  /** It is in plan mode, whatever the session is in. */
  readOnly?: boolean;
  /** As a sub-agent it starts no others, whatever its depth. */
  leaf?: boolean;
  /** It has no tools, and its request holds only its own prompt and the task. */
  bare?: boolean;
  /** It is not offered to models, but can be asked for by name. */
  unlisted?: "hidden" | "primary";
  depths?: Record<ResearchDepth, { maxSteps: number; maxPages: number }>;
  /** Where it was read from, unless it is built in or a program's. */
  file?: string;
  /** What in its file was not understood. */
  warnings?: string[];
}

export interface AgentListing extends OwnDefinition {
  /** Only `saved` ones can be changed. They are those in the agents folder of Flotilla's home. */
  origin: "built-in" | "saved" | "other";
  file?: string;
  /** Of a saved one. It changes whenever its file does. */
  revision?: string;
  warnings: string[];
}

export interface AgentCatalog {
  agents: AgentListing[];
  /** Files that are not loaded. */
  problems: { file: string; text: string }[];
  /** Those that an agent can be given. */
  tools: string[];
}

/** With no `tools` it has its parent's, and with `[]` none. */
export interface AgentDraft extends Omit<OwnDefinition, "name"> {
  isNew: boolean;
  /** The one that was edited. Saving is refused if the file has another by now. */
  revision?: string;
  /** The built-in kind from which a new one takes what a draft cannot say, such as its limit on pages. */
  copyOf?: string;
}

/** What a surface needs to let the user keep agents of their own. */
export interface AgentStore {
  catalog(): AgentCatalog;
  save(name: string, draft: AgentDraft): void;
  remove(name: string): void;
}

/** Throws unless a new saved agent can be called that. */
export function checkAgentName(name: string): void {
  if (!/^[a-z](?:[a-z0-9_-]{0,62}[a-z0-9])?$/.test(name) || name.includes("--"))
    throw misuse("A name is up to 64 small letters, digits, - and _, and begins with a letter, as in code-reviewer.");
}

/** The one spelling of a kind's name. */
export const kindName = (text: string): string =>
  text
    .toLowerCase()
    .replace(/[^\p{L}\p{N}_.+#/]+/gu, "-")
    .slice(0, 64)
    .replace(/^-|-$/g, "");
