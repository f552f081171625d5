// Only what exists can be made writable, so a missing one of an agent's paths is made for the command that would make it.
import { existsSync, mkdirSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { forEachChild, parse, type SyntaxNode } from "unbash";
import { type Confinement, isIn } from "../../protocol/index.ts";

interface Opening {
  path: string;
  isFile: boolean;
}

/** It might notice that a path was made for it, or mean another by the same name. */
const UNSURE = /\|\||(^|[\s;&(])(if|test|\[\[?|cd|pushd)\s/;

/** The missing writable paths that a command makes by a redirection, `touch` or `mkdir -p`. */
export function toBeMade({ root, writable }: Confinement, command: string): Opening[] {
  const missing = writable.filter((path) => !existsSync(path));
  if (missing.length === 0 || UNSURE.test(command)) return [];
  const [files, folders]: [string[], string[]] = [[], []];
  function visit(node: SyntaxNode): void {
    if (node.type === "Redirect" && node.target && node.operator.includes(">")) files.push(node.target.value);
    if (node.type === "Command") {
      const args = node.args.flatMap((word) => (word.type === "Word" ? word.value : []));
      if (node.name?.value === "touch") files.push(...args);
      if (node.name?.value === "mkdir" && args.includes("-p")) folders.push(...args);
    }
    forEachChild(node, visit);
  }
  visit(parse(command));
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
