// What permissions are judged by, and what can stand against a call.

import { type Definition, type PermissionMode, refusal } from "../../protocol/index.ts";
import type { ResolvedPath } from "../../util/index.ts";
import type { RuleSet } from "./rule-set.ts";

/** The file system, as far as a judgement needs it. */
export interface Disk {
  readonly root: string;
  resolve(path: string, from?: string): ResolvedPath;
  /** What a glob matches, or undefined if that is too much to look at. */
  expand(glob: string, from: string): string[] | undefined;
  kindOf(path: ResolvedPath): "file" | "folder" | undefined;
}

export interface Permissions {
  mode: PermissionMode;
  planning: boolean;
  /** No command runs and no path outside the workspace opens, whatever the mode and the rules. */
  isConfined: boolean;
  manualDelegation: boolean;
  /** Commands may have run in the OS sandbox, unseen by the user. */
  hasSandbox: boolean;
  /** Judges a command as it would run in the OS sandbox. */
  sandboxed?: boolean;
  allow: RuleSet;
  /** With the commands that imported rules allow, which have to stay in the sandbox. Unset if there are none. */
  allowInSandbox?: RuleSet;
  /** Rules that have a call asked about each time, whatever the mode. */
  ask?: RuleSet;
  deny: RuleSet;
  /** By their names. Changing one changes what runs unasked. */
  hookScripts?: readonly string[];
  /** The real paths of the skills' folders, which may be read wherever they are. */
  skillFolders?(): readonly string[];
  /** Scopes that the user approved when the agent, or one above it, was delegated. */
  approved: string[];
  /** Those of the agent and of the agents above it. */
  definitions: readonly Definition[];
  /** Flotilla's own folder, which no agent writes to unasked. */
  home: string;
  /** Where long output is kept, which agents are sent to read. */
  outputFolder: string;
  /** A worktree's top, and the objects that its git reads. They lie in `home`, which the sandbox hides. */
  worktreeFolders?: string[];
  disk: Disk;
}

/** Something that stands between a call and running it. `advice` is for the agent that made the call. */
export type Objection = {
  reason: string;
  advice?: string;
  /** The user's rule that it comes from. */
  rule?: string;
} & (
  | { type: "deny" }
  /** `grant` is the rule that would settle it for good. Without one it is asked every time. */
  | { type: "ask"; grant?: string }
);

export function throwIfDenied(objections: readonly Objection[]): void {
  const denial = objections.find((objection) => objection.type === "deny");
  if (denial) throw refusal([denial.reason, denial.advice].filter(Boolean).join(" "));
}

export const deniedBy = (rule: string | undefined): Objection[] =>
  rule
    ? [{ type: "deny", reason: `The user's rule ${rule} denies this.`, advice: "Do not try to get around it.", rule }]
    : [];

export const PLANNING: Objection = {
  type: "deny",
  reason: "Plan mode is on, so every agent is read-only.",
  advice: "Describe the change in the plan instead.",
};

export const CONFINED: Objection = {
  type: "deny",
  reason: "This chat has no computer attached, so it has no shell and no files but those in its own folder.",
};
