// The files that a hook's command runs, as far as its text tells.
import { everyCommandIn, parseScript } from "./shell.ts";

const INTERPRETER = /(^|\/)((ba|z|da)?sh|node|deno|bun|tsx|npx|uvx?|python[\d.]*|ruby|perl|php|pwsh|source|\.)$/;

/** As they are written, with `$CLAUDE_PROJECT_DIR` filled in. */
export function scriptsIn(command: string, projectFolder: string): string[] {
  // A folder's name may have spaces, and many hooks do not quote it.
  const stand = "/PROJECT_DIR";
  const text = command.replace(/\$\{?CLAUDE_PROJECT_DIR(:-[^}]*)?\}?/g, stand).replace(/\$\{?HOME\}?(?=\/)/g, "~");
  return everyCommandIn(parseScript(text))
    .flatMap(([program = "", ...args]) => {
      const script = INTERPRETER.test(program) && args.find((arg) => /^[^-\s]\S*[./]\S+$/.test(arg));
      return [program.includes("/") ? program : [], script || []].flat();
    })
    .map((path) => path.replace(stand, () => projectFolder));
}
