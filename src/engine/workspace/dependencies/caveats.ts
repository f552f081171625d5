// Finds out whether a check in a worktree might run the parent's code in place of the agent's.
import { readlink } from "node:fs/promises";
import { basename, dirname, join, relative, resolve } from "node:path";
import type { Worktree } from "../../../protocol/index.ts";
import { oneLine } from "../../../text/index.ts";
import { entriesOf, find } from "./copy.ts";
import { editableFolders, localInstalls, sitesOf } from "./python.ts";
import { Relocation } from "./relocation.ts";

const PRUNED = ["(", "-name", ".git", "-o", "-name", "site-packages", ")", "-prune"];
const WANTED = ["(", "-name", "node_modules", "-prune", "-o", "-name", "pyvenv.cfg", "-o", "-type", "l", ")"];

/** The reason and the way out, or undefined. It looks at the worktree as it is now, after any setup or install. */
export async function caveatOn(worktrees: readonly Worktree[], check: string): Promise<string | undefined> {
  const own = worktrees.at(-1);
  if (!own?.dependencies) return undefined;
  const { path, root, dependencies } = own;
  const relocation = new Relocation(dependencies.moves);
  const found = await find(path, [...PRUNED, "-o", ...WANTED]);
  const named = (name: string) => found.filter((each) => basename(each) === name);
  const shown = (file: string) => oneLine(relative(root, file), 80);
  const venvs = named("pyvenv.cfg").map(dirname);

  for (const venv of venvs) {
    const sites = await sitesOf(venv);
    if ((await editableFolders(sites, relocation)).length > 0)
      return `${shown(venv)} imports from the parent's checkout. Have git ignore it, or make another with worktree.setup`;
    const copy = (await localInstalls(sites)).find(({ source }) => relocation.ofPath(source));
    if (copy)
      return `${shown(venv)} holds an installed copy of the parent's ${oneLine(basename(copy.info, ".dist-info"), 80)}. Install it as editable, there or with worktree.setup`;
  }
  const usesVenv = /\buv run\b/.test(check) || venvs.some((venv) => check.includes(`${relative(root, venv)}/bin/`));
  if (worktrees.some((each) => each.dependencies?.pythonPath) && !usesVenv)
    return "the Python on the PATH still finds a module in the parent's checkout if the worktree lacks it. Make a virtual environment with worktree.setup, and name it in the check";

  for (const folder of named("node_modules")) {
    const copy = (await entriesOf(join(folder, ".pnpm"))).find((name) => /(^|@)file\+(?!.*\.(tgz|tar))/.test(name));
    if (copy)
      return `pnpm has installed ${oneLine(copy, 80)} as a copy, which edits do not reach. Depend on it with workspace: or link:`;
  }
  for (const link of found.filter((each) => !venvs.includes(dirname(dirname(each))))) {
    const target = await readlink(link).catch(() => undefined);
    if (target && relocation.ofPath(resolve(dirname(link), target)))
      return `${shown(link)} is a link into the parent's checkout. Make it relative, or have git ignore it and make it with worktree.setup`;
  }
  return undefined;
}
