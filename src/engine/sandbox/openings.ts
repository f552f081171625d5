// Only what exists can be made writable, so a missing one of an agent's paths is made for the command that would make it.
import { existsSync, mkdirSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { isIn } from "../../util/index.ts";
import { parseScript, type SandboxPolicy } from "../policy/index.ts";

interface Opening {
  path: string;
  isFile: boolean;
}

/** It might notice that a path was made for it, or mean another by the same name. */
const UNSURE = /\|\||(^|[\s;&(])(if|test|\[\[?|cd|pushd)\s/;

/** The missing writable paths that a command makes by a redirection, `touch` or `mkdir -p`. */
export function toBeMade({ root, writable }: SandboxPolicy, command: string): Opening[] {
  const missing = writable.filter((path) => !existsSync(path));
  if (missing.length === 0 || UNSURE.test(command)) return [];
  const { parts, writes } = parseScript(command);
  const commands = parts.map(({ words }) => words.map(({ value }) => value));
  const files = [
    ...writes.map(({ value }) => value),
    ...commands.flatMap(([program, ...args]) => (program === "touch" ? args : [])),
  ];
  const folders = commands.flatMap(([program, ...args]) => (program === "mkdir" && args.includes("-p") ? args : []));
  return missing.flatMap((path) => {
    const isFolder = folders.some((folder) => isIn(path, resolve(root, folder)));
    return isFolder || files.some((file) => resolve(root, file) === path) ? { path, isFile: !isFolder } : [];
  });
}

/** Returns what takes a file away again, if the command never came to write it. */
export function makeAhead({ path, isFile }: Opening): () => void {
  mkdirSync(isFile ? dirname(path) : path, { recursive: true });
  if (!isFile) return () => {};
  writeFileSync(path, "", { flag: "wx" });
  utimesSync(path, 0, 0);
  return () => {
    try {
      const { mtimeMs, size } = statSync(path);
      if (mtimeMs === 0 && size === 0) rmSync(path);
    } catch {
      // It has been moved or deleted since.
    }
  };
}
