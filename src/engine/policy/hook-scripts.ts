// The files that a hook's command runs, as far as its text tells.
import { posix } from "node:path";
import { pathsNamedIn } from "./command-rules.ts";
import type { Disk } from "./verdict.ts";

const SCRIPT = /\.((ba|z)?sh|py|[cm]?[jt]s|rb|pl|php|ps1|lua|awk|jq)$/i;

/** By their names in the workspace. The project's folder is that, or lies above it. */
export function scriptsIn(disk: Disk, command: string, projectFolder: string): string[] {
  const project = posix.relative(disk.root, projectFolder) || ".";
  const text = command
    .replace(/\$\{?CLAUDE_PROJECT_DIR(:-[^}]*)?\}?/g, project)
    .replace(/\$\{?HOME\}?(?=["/])/g, () => posix.relative(disk.root, disk.resolve("~").real) || ".");
  const names = pathsNamedIn(disk, text).flatMap((path) => {
    const isScript = SCRIPT.test(path.name)
      ? !/\s/.test(posix.basename(path.name))
      : !posix.extname(path.name) && disk.kindOf(path) === "file";
    // An install has to be able to replace what is in node_modules.
    return isScript && !/[*?$]|(^|\/)node_modules\//.test(path.name) ? path.name : [];
  });
  return [...new Set(names)];
}
