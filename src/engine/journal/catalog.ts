// Finds sessions. They are filed by workspace, so even a damaged one is known to belong to its folder.
import { createHash } from "node:crypto";
import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { findByPrefix, misuse } from "../../protocol/index.ts";
import { oneLine } from "../../text/index.ts";
import { tryLock } from "../os/index.ts";
import { lockPath } from "./format.ts";
import { type Presence, readPresence } from "./presence.ts";
import { type SessionSummary, summarize } from "./summary.ts";

const BLANK_LIFE_MS = 7 * 24 * 3_600_000;

export function workspaceKey(cwd: string): string {
  const name = basename(cwd)
    .replace(/[^\w-]/g, "_")
    .slice(0, 40);
  return `${name}-${createHash("sha256").update(cwd).digest("hex").slice(0, 12)}`;
}

export const sessionFolder = (home: string, cwd: string, id: string): string =>
  join(home, "sessions", workspaceKey(cwd), id);

/** Newest first. */
export function listSessions(home: string, cwd?: string): SessionSummary[] {
  return (
    sessionFolders(home, cwd)
      .map(summarize)
      // Another process may have discarded a blank one meanwhile.
      .filter(({ problem, folder }) => !problem || existsSync(folder))
      .sort((a, b) => b.updatedAt - a.updatedAt)
  );
}

export function latestSession(home: string, cwd: string): SessionSummary {
  const sessions = listSessions(home, cwd).filter(({ starter }) => !starter);
  const latest = sessions.find(({ blank }) => !blank) ?? sessions[0];
  if (!latest)
    throw misuse(`There is no session to continue in ${cwd}. flotilla sessions lists those of other folders.`);
  return latest;
}

export function latestSessionWithMap(home: string, cwd: string): SessionSummary {
  const [latest] = listSessions(home, cwd).sort((a, b) => (b.mapAt ?? 0) - (a.mapAt ?? 0));
  if (!latest?.mapAt) throw misuse(`There is no map to go on with in ${cwd}. Start one with --files or --items.`);
  return latest;
}

export function findSession(home: string, prefix: string): SessionSummary {
  const all = sessionFolders(home).map((folder) => ({ id: basename(folder), folder }));
  const found = findByPrefix(all, prefix.trim(), ({ folder }) => summarize(folder).title);
  if (!found) throw misuse(`No session has the id "${oneLine(prefix, 60)}". flotilla sessions lists them.`);
  return summarize(found.folder);
}

export function isOwned({ folder }: Pick<SessionSummary, "folder">): boolean {
  if (!existsSync(lockPath(folder))) return false;
  const unlock = tryLock(lockPath(folder));
  unlock?.();
  return !unlock;
}

/** The same for a list, which cannot afford to try every lock. */
export const seemsOwned = (
  session: Pick<SessionSummary, "folder">,
  presence: Presence = readPresence(session.folder),
): boolean => presence.socket !== undefined && isOwned(session);

/** Changes whenever an owner opens or closes a session, or its work starts or stops. */
export const catalogVersion = (home: string): number =>
  statSync(join(home, "sessions"), { throwIfNoEntry: false })?.mtimeMs ?? 0;

export function discardIfBlank(folder: string): void {
  if (summarize(folder).blank) rmSync(folder, { recursive: true, force: true });
}

/** Every new tab of the web app makes a private session. One that has not been used for a week never will be. */
export function sweepBlanks(home: string): void {
  for (const session of listSessions(home)) {
    const { blank, isPrivate, updatedAt, cwd, folder } = session;
    if (!blank || !isPrivate || Date.now() - updatedAt < BLANK_LIFE_MS || isOwned(session)) continue;
    if (existsSync(cwd) && readdirSync(cwd).length > 0) continue;
    for (const path of [folder, cwd]) rmSync(path, { recursive: true, force: true });
  }
}

function sessionFolders(home: string, cwd?: string): string[] {
  const root = join(home, "sessions");
  return (cwd ? [join(root, workspaceKey(cwd))] : foldersIn(root)).flatMap(foldersIn);
}

export const foldersIn = (parent: string): string[] =>
  (existsSync(parent) ? readdirSync(parent, { withFileTypes: true }) : [])
    .filter((entry) => entry.isDirectory() && !entry.name.startsWith("."))
    .map((entry) => join(parent, entry.name));
