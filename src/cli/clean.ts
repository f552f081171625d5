// `flotilla clean`: what Flotilla keeps on disk, and the removal of old sessions.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import {
  cleanSessions,
  diskUsage,
  formatBytes,
  homeOf,
  type Location,
  listSessions,
  type SessionSummary,
  workspaceOf,
} from "../engine/index.ts";
import { misuse } from "../protocol/index.ts";
import {
  counted,
  formatCount,
  formatLocalTime,
  formatTable,
  oneLine,
  parseDuration,
  plainText,
  shortId,
} from "../text/index.ts";
import { err, out } from "./streams.ts";

/** By their names in Flotilla's home. */
const FOLDERS: Record<string, string> = {
  sessions: "Sessions",
  models: "Downloaded models",
  runtime: "Downloaded runtimes",
  chats: "Documents of private chats",
};

/** Returns the exit code. */
export function clean({ cwd }: Location, olderThan?: string): number {
  const home = homeOf({});
  const workspace = cwd && workspaceOf({ cwd });
  if (olderThan === undefined) {
    out(plainText(describeUsage(home, workspace)));
    return 0;
  }
  const { removed, freedBytes, kept, failures } = cleanSessions(home, Date.now() - ageIn(olderThan), workspace);
  const freed = freedBytes > 0 ? `, and freed ${formatBytes(freedBytes)}` : "";
  out(`Removed ${removed > 0 ? counted(removed, "session") : "no session"} older than ${olderThan.trim()}${freed}.`);
  const rows = kept.map(({ session: { id, updatedAt, title }, why }) => [
    shortId(id),
    dayOf(updatedAt),
    oneLine(title, 30),
    oneLine(why, 400),
  ]);
  if (rows.length > 0) {
    const table = formatTable([["Id", "Last active", "Began with", "Why"], ...rows], "  ");
    out(plainText(`\nKept ${counted(rows.length, "older session")}:\n${table}`));
  }
  for (const failure of failures) err(plainText(`flotilla: ${failure}`));
  return failures.length > 0 ? 1 : 0;
}

function ageIn(text: string): number {
  // Someone who means 3m as months would lose nearly every session.
  if (/^[\d.\s]+m\s*$/i.test(text))
    throw misuse(`--older-than ${text} could mean minutes or months. Write minutes as 30min, and months as 90d.`);
  const ms = parseDuration(text);
  if (ms === undefined) throw misuse(`--older-than takes a time such as 30d, 12h or 2w, not "${oneLine(text, 40)}".`);
  return ms;
}

const dayOf = (ms: number): string => formatLocalTime(ms).slice(0, 10);

function describeUsage(home: string, workspace?: string): string {
  const workspaces = byWorkspace(listSessions(home, workspace))
    .map(([name, sessions]) => ({ name, sessions, size: sum(sessions.map(({ folder }) => diskUsage(folder))) }))
    .sort((a, b) => b.size - a.size);
  const rows = workspaces.map(({ name, sessions, size }) => [
    sizeCell(size),
    formatCount(sessions.length).padStart("Sessions".length),
    dayOf(sessions[0]?.updatedAt ?? 0),
    name,
  ]);
  const table = formatTable([["Size".padStart(SIZE_WIDTH), "Sessions", "Last active", "Workspace"], ...rows]);
  const advice = "flotilla clean --older-than 30d removes the ended sessions that were last active before that.";
  const sessions = rows.length > 0 ? [table, advice] : ["There are no sessions."];
  return [...(workspace ? [] : [describeHome(home)]), ...sessions].join("\n\n");
}

function describeHome(home: string): string {
  const sizes = new Map((existsSync(home) ? readdirSync(home) : []).map((name) => [name, diskUsage(join(home, name))]));
  const total = sum([...sizes.values()]);
  const parts = Object.entries(FOLDERS).map(([name, label]) => ({
    size: sizes.get(name) ?? 0,
    cells: [label, `${name}/`],
  }));
  parts.push({ size: total - sum(parts.map(({ size }) => size)), cells: ["Settings and other files"] });
  const rows = parts.filter(({ size }) => size > 0).map(({ size, cells }) => [sizeCell(size), ...cells]);
  return total > 0
    ? `Flotilla keeps ${formatBytes(total)} in ${home}.\n\n${formatTable(rows)}`
    : `Flotilla keeps nothing in ${home}.`;
}

/** Each list stays newest first. */
function byWorkspace(sessions: readonly SessionSummary[]): [string, SessionSummary[]][] {
  const groups = new Map<string, SessionSummary[]>();
  for (const session of sessions) {
    const name = workspaceNameOf(session);
    if (!groups.has(name)) groups.set(name, []);
    groups.get(name)?.push(session);
  }
  return [...groups];
}

function workspaceNameOf({ problem, isPrivate, cwd }: SessionSummary): string {
  if (problem) return "(unreadable sessions)";
  if (isPrivate) return "(private chats)";
  return oneLine(cwd, Infinity) + (existsSync(cwd) ? "" : " (gone)");
}

const SIZE_WIDTH = "999.9 GB".length;
const sizeCell = (bytes: number): string => formatBytes(bytes).padStart(SIZE_WIDTH);
const sum = (numbers: readonly number[]): number => numbers.reduce((total, each) => total + each, 0);
