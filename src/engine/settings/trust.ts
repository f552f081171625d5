// Which of a project's settings need trust, and the user's review of them.

import { SIZES } from "../../protocol/index.ts";
import { formatDuration } from "../../text/index.ts";
import { attempt } from "../../util/index.ts";
import type { Entry } from "./entry.ts";
import { isSecretAt } from "./fields.ts";
import { digest, readFolderRecord, updateFolderRecord } from "./folder-record.ts";
import { describeServer } from "./mcp-servers.ts";
import type { McpServerSettings } from "./settings.ts";

export interface Baseline {
  /** The value in force without the project's file, with `auto` worked out. */
  valueAt(path: readonly string[]): unknown;
  isConfigured(model: string): boolean;
}

/** Each list runs from the strictest value to the loosest. */
const BY_STRICTNESS: Record<string, unknown[]> = {
  "subagents.enabled": [false, true],
  "subagents.mode": ["manual", "auto"],
  "permissions.mode": ["ask", "auto", "all"],
  // Without the sandbox, commands ask.
  "permissions.sandbox": [false, true],
};

/** Choosing among configured models, lowering a limit, denying and asking need no trust. */
export function needsTrust({ path, value, awaitsVariable }: Entry, baseline: Baseline): boolean {
  const key = path.join(".");
  if (awaitsVariable || path[0] === "mcpServers") return true;
  if (/^permissions\.(deny|ask)$/.test(key) || path[0] === "models" || String(value) === "") return false;
  if (path.at(-1) === "model" && path[0] !== "providers") {
    return !([...SIZES, "inherit"] as unknown[]).includes(value) && !baseline.isConfigured(String(value));
  }
  const current = baseline.valueAt(path);
  const order = BY_STRICTNESS[key];
  if (order) return order.indexOf(value) > order.indexOf(current);
  if (!["subagents", "questions", "budget"].includes(path[0] ?? "")) return true;
  return typeof value !== "number" || (typeof current === "number" && value > current);
}

export const fingerprintOf = ({ path, value }: Entry): string => digest(JSON.stringify([path, value]));

function describeEntry({ path, value, awaitsVariable, shown: own, source }: Entry, folder: string): string {
  // Which variable it names is exactly what the user must see before trusting; a key itself is never shown.
  const hidden = isSecretAt(path) && !awaitsVariable;
  const isTime = /timeout$/i.test(path.at(-1) ?? "") && typeof value === "number";
  const shown = isTime ? formatDuration(value) : [value].flat().join(", ");
  const text = path[0] === "mcpServers" ? describeServer(value as McpServerSettings) : hidden ? "(a key)" : shown;
  // Dropping what cannot be shown would let a URL pass for another.
  return (own ? `${source.replace(`${folder}/`, "")}: ${own}` : `${path.join(".")}: ${text}`).replace(
    /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu,
    (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
}

/** The settings as they were read at one moment. The answer applies to exactly those. */
export interface TrustReview {
  folder: string;
  /** `isNew` sets one apart from others that were trusted before. */
  settings: { text: string; isNew: boolean }[];
  status: "trusted" | "declined" | "undecided";
  trust(): void;
  decline(): void;
}

/** The record of the user's own files of other programs, which are trusted once for every folder. */
export const USERS_OWN = "~";

/** It changes whenever the user gives or revokes trust that holds in the workspace. */
export const trustStampOf = ({ home, cwd }: { home: string; cwd: string }): string =>
  [cwd, USERS_OWN].map((record) => attempt(() => readFolderRecord(home, record).trusted)).join(" ");

export function trustedAmong(entries: readonly Entry[], home: string, record: string): Entry[] {
  const { trusted = [] } = entries.length > 0 ? readFolderRecord(home, record) : {};
  return entries.filter((entry) => trusted.includes(fingerprintOf(entry)));
}

/** `user` are left out once they are trusted. Undefined if that leaves nothing. */
export function reviewOf(
  project: readonly Entry[],
  user: readonly Entry[],
  home: string,
  folder: string,
): TrustReview | undefined {
  const isUserDone = trustedAmong(user, home, USERS_OWN).length === user.length;
  const parts = [
    ...(project.length > 0 ? [partOf(project, home, folder)] : []),
    ...(isUserDone ? [] : [partOf(user, home, USERS_OWN)]),
  ];
  if (parts.length === 0) return undefined;
  const open = parts.filter(({ status }) => status !== "trusted");
  return {
    folder,
    settings: parts.flatMap(({ settings }) => settings),
    status:
      open.length === 0 ? "trusted" : open.every(({ status }) => status === "declined") ? "declined" : "undecided",
    trust() {
      for (const part of parts) part.trust();
    },
    decline() {
      for (const part of open) part.decline();
    },
  };
}

function partOf(privileged: readonly Entry[], home: string, folder: string): TrustReview {
  const fingerprints = privileged.map(fingerprintOf);
  const together = digest(fingerprints.toSorted().join());
  const { trusted, declined } = readFolderRecord(home, folder);
  const isTrusted = (entry: Entry) => trusted.includes(fingerprintOf(entry));
  const wasTrusted = privileged.some(isTrusted);
  return {
    folder,
    settings: privileged.map((entry) => ({
      text: describeEntry(entry, folder),
      isNew: wasTrusted && !isTrusted(entry),
    })),
    status: privileged.every(isTrusted) ? "trusted" : declined === together ? "declined" : "undecided",
    trust: () =>
      updateFolderRecord(home, folder, (record) => ({ ...record, trusted: fingerprints, declined: undefined })),
    decline: () => updateFolderRecord(home, folder, (record) => ({ ...record, declined: together })),
  };
}
