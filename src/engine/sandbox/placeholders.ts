// Only what exists can be made read-only, so an empty folder stands where a command must not make one.
import { randomUUID } from "node:crypto";
import { existsSync, lstatSync, mkdirSync, readdirSync, rmdirSync } from "node:fs";
import { dirname, join } from "node:path";

/** Each command keeps an empty folder in the placeholder, so that no other, of any process, removes it too early. */
const HOLD = /^\.sandbox-(\d+)-/;

export interface Seal {
  /** What to make read-only: the folder, or the first one missing on the way to it. */
  path: string;
  release(): void;
}

export function seal(folder: string): Seal {
  if (isVacant(dirname(folder))) return seal(dirname(folder));
  if (!isVacant(folder)) return { path: folder, release() {} };
  const hold = join(folder, `.sandbox-${process.pid}-${randomUUID()}`);
  mkdirSync(hold, { recursive: true });
  return {
    path: folder,
    release() {
      removeIfEmpty(hold);
      clearAbandoned(folder);
      removeIfEmpty(folder);
    },
  };
}

/** Takes away what a killed process left. Other programs would take an empty `.git` for a repository. */
export function clearAbandoned(folder: string): void {
  const abandoned = namesIn(folder).filter((name) => HOLD.test(name) && !isAlive(Number(HOLD.exec(name)?.[1])));
  for (const name of abandoned) removeIfEmpty(join(folder, name));
  if (abandoned.length > 0) removeIfEmpty(folder);
}

function isVacant(path: string): boolean {
  if (!existsSync(path)) return true;
  const names = lstatSync(path).isDirectory() ? namesIn(path) : [];
  return names.length > 0 && names.every((name) => HOLD.test(name));
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

function removeIfEmpty(folder: string): void {
  try {
    rmdirSync(folder);
  } catch {
    // Another command still holds it, or it has come into real use.
  }
}
