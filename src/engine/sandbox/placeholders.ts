// The sandbox can make only existing paths read-only, so a missing protected folder gets an empty placeholder.

import { randomUUID } from "node:crypto";
import { existsSync, lstatSync, mkdirSync, readdirSync, rmdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { attempt, systemCodeOf } from "../../util/index.ts";

/** Each running command keeps a marker folder in the placeholder, so that no process removes it while it is in use. */
const HOLD_MARKER = /^\.sandbox-(\d+)-/;

export interface Placeholder {
  /** What to make read-only: the folder, or the first one missing on the way to it. */
  path: string;
  release(): void;
}

export function holdPlaceholder(folder: string): Placeholder {
  if (isMissingOrPlaceholder(dirname(folder))) return holdPlaceholder(dirname(folder));
  if (!isMissingOrPlaceholder(folder)) return { path: folder, release() {} };
  const hold = join(folder, `.sandbox-${process.pid}-${randomUUID()}`);
  mkdirSync(hold, { recursive: true });
  return {
    path: folder,
    release() {
      removeIfEmpty(hold);
      removeStalePlaceholder(folder);
      removeIfEmpty(folder);
    },
  };
}

/** Removes the markers that killed processes left. Other programs would take an empty `.git` for a repository. */
export function removeStalePlaceholder(folder: string): void {
  const abandoned = namesIn(folder).filter(
    (name) => HOLD_MARKER.test(name) && !isAlive(Number(HOLD_MARKER.exec(name)?.[1])),
  );
  for (const name of abandoned) removeIfEmpty(join(folder, name));
  if (abandoned.length > 0) removeIfEmpty(folder);
}

function isMissingOrPlaceholder(path: string): boolean {
  if (!existsSync(path)) return true;
  const names = lstatSync(path).isDirectory() ? namesIn(path) : [];
  return names.length > 0 && names.every((name) => HOLD_MARKER.test(name));
}

const namesIn = (folder: string): string[] => attempt(() => readdirSync(folder)) ?? [];

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return systemCodeOf(error) === "EPERM";
  }
}

/** It stays while another command holds it, and once it has come into real use. */
const removeIfEmpty = (folder: string): void => attempt(() => rmdirSync(folder));
