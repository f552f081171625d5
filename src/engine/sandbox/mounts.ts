// Expands the patterns of a sandbox policy, since the sandbox takes only paths.
import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import picomatch from "picomatch";
import { formatCount } from "../../text/index.ts";
import { isIn } from "../../util/index.ts";
import type { SandboxPolicy } from "../policy/index.ts";
import type { Mounts } from "./runtime.ts";

const MAX_ENTRIES = 500_000;
const PROTECTED = /^\.(git|flotilla)$/i;

export async function resolveMounts({ denied, writable, readOnly, hidden, readable }: SandboxPolicy): Promise<Mounts> {
  const [isUnreadable, isUnwritable] = [matcherOf(denied.reading), matcherOf(denied.writing)];
  const found = { hidden: new Set(hidden), readOnly: new Set(readOnly) };
  const visited = new Set<string>();
  let entries = 0;

  /** False if the path is hidden, so that its contents need no search. */
  function note(path: string): boolean {
    if (isUnreadable(path)) found.hidden.add(path);
    else if (isUnwritable(path)) found.readOnly.add(path);
    return !found.hidden.has(path);
  }

  async function visit(folder: string): Promise<void> {
    if (visited.has(folder)) return;
    visited.add(folder);
    const children = await readdir(folder, { withFileTypes: true }).catch(() => []);
    entries += children.length;
    if (entries > MAX_ENTRIES) throw new Error(`it has over ${formatCount(MAX_ENTRIES)} files to look through`);
    const below = children.flatMap((child) => {
      const path = join(folder, child.name);
      const isProtected = PROTECTED.test(child.name);
      if (isProtected) found.readOnly.add(path);
      return note(path) && child.isDirectory() && !isProtected && child.name !== "node_modules" ? path : [];
    });
    await Promise.all(below.map(visit));
  }

  const patterns = [...denied.reading, ...denied.writing].map((glob) => picomatch.scan(glob, { unescape: true }));
  const starts = new Set([...writable, ...patterns.map(({ base }) => base || "/")]);
  await Promise.all([...starts].filter((path) => existsSync(path) && note(path)).map(visit));
  const isOpen = (path: string) => !isUnreadable(path);
  return {
    writable: writable.filter(
      (path) => existsSync(path) && isOpen(path) && ![...found.readOnly].some((folder) => isIn(folder, path)),
    ),
    // For a path that is not there, the runtime would make a file.
    readOnly: [...found.readOnly].filter((path) => existsSync(path)),
    hidden: [...found.hidden].filter((path) => existsSync(path)),
    readable: readable.filter(isOpen),
  };
}

const matcherOf = (globs: string[]): ((path: string) => boolean) =>
  globs.length > 0 ? picomatch(globs, { dot: true, flags: "is" }) : () => false;
