// The sandbox can make only existing paths writable, so a path that a command would create is created before it runs.
import { existsSync, mkdirSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { isIn } from "../../util/index.ts";
import { parseScript, type SandboxPolicy, valuesOf } from "../policy/index.ts";

interface MissingPath {
  path: string;
  isFile: boolean;
}

/** Such a command might test whether the path exists, or change folder so that a relative path means another. */
const MAY_TEST_OR_MOVE = /\|\||(^|[\s;&(])(if|test|\[\[?|cd|pushd)\s/;

/** The missing writable paths that a command makes by a redirection, `touch` or `mkdir -p`. */
export function pathsToCreate({ root, writable }: SandboxPolicy, command: string): MissingPath[] {
  const missing = writable.filter((path) => !existsSync(path));
  if (missing.length === 0 || MAY_TEST_OR_MOVE.test(command)) return [];
  const { parts, writes } = parseScript(command);
  const commands = parts.map(({ words }) => valuesOf(words));
  const files = [...valuesOf(writes), ...commands.flatMap(([program, ...args]) => (program === "touch" ? args : []))];
  const folders = commands.flatMap(([program, ...args]) => (program === "mkdir" && args.includes("-p") ? args : []));
  return missing.flatMap((path) => {
    const isFolder = folders.some((folder) => isIn(path, resolve(root, folder)));
    return isFolder || files.some((file) => resolve(root, file) === path) ? { path, isFile: !isFolder } : [];
  });
}

/** Returns a cleanup that removes the file if the command never wrote to it. */
export function createAhead({ path, isFile }: MissingPath): () => void {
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
