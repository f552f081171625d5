// Ends process groups, including those that a dead Flotilla process left behind.

import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { attempt } from "../../util/index.ts";

const GRACE_MS = 1500;
const POLL_MS = 20;

/** The places of fields in `/proc/<pid>/stat`, after the program's name. */
const STAT = { group: 2, startTime: 19 };

const statOf = (pid: number | string): string[] =>
  readFileSync(`/proc/${pid}/stat`, "utf8")
    .replace(/^.*\) /s, "")
    .split(" ");

/** When a process began, which tells it from a later one with the same pid. Empty if it is gone. */
export function birthOf(pid: number): string {
  try {
    if (process.platform !== "linux")
      return execFileSync("ps", ["-o", "lstart=", "-p", String(pid)], { encoding: "utf8" }).trim();
    return `${readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim()}/${statOf(pid)[STAT.startTime]}`;
  } catch {
    return "";
  }
}

/** Whether a member has this variable. Once a group's leader is gone, nothing else tells it from a later group. */
export function groupCarries(group: number, name: string, value: string): boolean {
  if (process.platform !== "linux" || !signalGroup(group, 0)) return false;
  const carries = (pid: string) =>
    readFileSync(`/proc/${pid}/environ`, "utf8").split("\0").includes(`${name}=${value}`);
  return readdirSync("/proc").some((pid) => attempt(() => statOf(pid)[STAT.group] === String(group) && carries(pid)));
}

/** False if the group is gone. */
export const signalGroup = (pid: number, signal: NodeJS.Signals | 0): boolean =>
  attempt(() => process.kill(-pid, signal)) ?? false;

export async function endGroup(pid: number): Promise<void> {
  if (!signalGroup(pid, "SIGTERM")) return;
  for (const deadline = Date.now() + GRACE_MS; Date.now() < deadline; ) {
    await sleep(POLL_MS);
    if (!signalGroup(pid, 0)) return;
  }
  signalGroup(pid, "SIGKILL");
}
