// What a surface can ask of a session. Plain JSON, so it can be sent.

import type { JsonSchema } from "./conversation.ts";
import { misuse } from "./errors.ts";
import type { Question } from "./events.ts";
import type { ImageUpload } from "./images.ts";
import { type ItemFilter, type MapRequest, type MapResumption, type MapRow, mapIdOf } from "./maps.ts";
import type { ResearchDepth, SessionOverrides } from "./overrides.ts";
import type { View } from "./state/view.ts";

export const APPROVAL_OPTIONS = ["once", "session", "always", "no"] as const;

/** The option that an answer to an approval stands for, however it was typed. */
export const choiceIn = (answer?: string | null): string =>
  (answer ?? "")
    .trim()
    .toLowerCase()
    .replace(/^y(es)?$/, "once");

/** The answer to an approval that says no, and why. */
export const refusalWith = (reason: string): string => `no: ${reason}`;

/** Those that can be picked. Free text is always accepted too. */
export function answersTo({ agent, kind, options, rules = [] }: Question): (MenuOption & { value: string })[] {
  if (kind === "question") return options.map((option) => ({ value: option, label: option }));
  const detail = rules.join(", ");
  return [
    { value: "once", label: mapIdOf(agent) === agent ? "Yes, run the rest" : "Yes, once" },
    { value: "session", label: "Yes, for this session's whole fleet", detail },
    { value: "always", label: "Yes, always in this folder", detail },
    { value: "no", label: "No" },
  ].filter(({ value }) => options.includes(value));
}

export const MAX_MESSAGE_BYTES: number = 2 * 1024 * 1024;

export interface Delegation {
  task: string;
  description?: string;
  context?: string;
  /** The kind of agent. The default is `general-purpose`. */
  agent?: string;
  name?: string;
  /** A size, or `provider/id`. */
  model?: string;
  /** An ended agent, which goes on with its conversation intact. */
  resume?: string;
  /** The folders, files or globs that it alone may write to. */
  paths?: string[];
  maxSteps?: number;
  maxTokens?: number;
  /** How far a `research` agent goes. */
  depth?: ResearchDepth;
  /** Agents that must complete before it starts. It gets their results. */
  after?: string[];
  /** It works in a git worktree, which is merged back when it completes. */
  isolation?: "worktree";
  /** A worker runs it, on a copy of the files that is merged back when it completes. It needs the `workers` setting. */
  remote?: boolean;
  /** A command that must succeed for it to complete. */
  check?: string;
  /** Its result is JSON that fits this. */
  outputSchema?: JsonSchema;
}

export type Command =
  /** What the user typed: a slash command, or a message for the main agent. `piped` goes with a skill or a command file. */
  | { type: "input"; text: string; key?: string; piped?: string; images?: ImageUpload[] }
  /** A message, steer or input with the `key` of one of the last 200 is dropped, so that it is safe to send again. */
  | { type: "message"; text: string; key?: string; images?: ImageUpload[] }
  /** Runs what the user typed after `!`, and replies with its `job` at once. The main agent reads the outcome at its next step. */
  | { type: "shell"; command: string }
  /** Goes on with interrupted work, and with `retry` also with a main turn that failed. */
  | { type: "continue"; retry: boolean }
  /** Stops the main agent's turn, and nothing else. */
  | { type: "interrupt" }
  /** Starts a sub-agent whose result goes to the caller alone. */
  | { type: "delegate"; delegation: Delegation }
  /** The same for a map. A `user` has typed its check, which approves it. A `model` is asked for consent to a long one. */
  | { type: "map"; request: MapRequest; from: "user" | "program" | "model" }
  | ({ type: "resume_map"; map: string } & MapResumption)
  /** Replies with up to `limit` of a map's rows, in order, from the index `from` on. */
  | { type: "rows"; map: string; from: number; limit: number; filter?: ItemFilter }
  /** Replies with a view that holds one item of a map, which the session's own does not once it has finished. */
  | { type: "item"; item: string }
  | { type: "steer"; agent: string; text: string; key?: string; images?: ImageUpload[] }
  | { type: "answer"; question: string; text: string }
  /** From the session that started this one. */
  | { type: "terms"; choices: SessionOverrides; rules: string[] }
  /** The starter has nobody who would answer. The question closes, unless a person has joined. */
  | { type: "decline"; question: string }
  /** Replies once nothing more can happen without the user, and the `job` has ended, with its output. */
  | { type: "settle"; job?: string }
  /** Replies with the end of a shell job's output. */
  | { type: "output"; job: string }
  /** Replies with the workspace's files that are neither ignored nor denied. */
  | { type: "files" }
  /** Gives a private session a folder of this machine and the shell, or with null takes them away. */
  | { type: "computer"; folder: string | null };

export interface MenuOption {
  /** Without one, the option only closes the menu. */
  value?: string;
  label: string;
  detail?: string;
}

/** To choose is to send `command` with an option's value as its argument. */
export interface Menu {
  title: string;
  command: string;
  options: MenuOption[];
  /** Typing narrows the options. With `free`, what was typed can itself be the value. */
  search?: "filter" | "free";
}

export interface Changes {
  /** Where there are no lines to show, `diff` is a sentence. */
  diffs: { path: string; diff: string }[];
  remark: string;
}

export interface Reply {
  /** A slash command's answer. */
  text?: string;
  /** A surface that can colour them shows these, and then `remark`, in place of `text`. */
  changes?: Changes;
  /** The run that the command started. */
  started?: { agent: string; run: number };
  /** The shell job that it started. */
  job?: string;
  /** A surface that can show it does so in place of `text`. */
  menu?: Menu;
  /** A surface that has a clipboard puts `text` there, and does not show it. */
  isForClipboard?: boolean;
  /** Text for the surface to put into its input box. */
  draft?: string;
  /** The agent whose conversation the surface should open, in place of `text`. */
  view?: string;
  /** If that is a map, the items to show of it. */
  filter?: ItemFilter;
  /** The session that the surface should move to. */
  switchTo?: string;
  quit?: boolean;
  /** The surface should leave, with the work going on. One that the work does not depend on shows `text`. */
  detach?: boolean;
  files?: string[];
  rows?: MapRow[];
  item?: View;
}

/** A folder as a person types it where there is no current one. */
export function wholePath(typed: string, userHome: string): string {
  const path = typed.trim().replace(/^~(?=\/|$)/, () => userHome);
  if (!path.startsWith("/")) throw misuse("Give the folder's whole path, such as ~/code/app.");
  return path;
}
