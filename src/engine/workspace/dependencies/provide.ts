// Gives a new worktree its own copy of what is installed in the parent's checkout.
import { existsSync } from "node:fs";
import { copyFile, mkdir, stat, writeFile } from "node:fs/promises";
import { basename, dirname, join, relative } from "node:path";
import picomatch from "picomatch";
import { glob } from "tinyglobby";
import type { Dependencies, Move } from "../../../protocol/index.ts";
import { isIn } from "../../../util/index.ts";
import { copyFolder, fewAtATime, find, relocateLink, relocateScript, scriptAt } from "./copy.ts";
import { fingerprintOf, isPackageFolder, outermost } from "./installed.ts";
import { LOCK_FILE } from "./manifests.ts";
import { activeVenvs, editableFolders, isPythonProject, relocateVenv, sitesOf, sitesOnPath } from "./python.ts";
import { Relocation, realPathIfAny } from "./relocation.ts";

export interface DependencyRequest {
  /** The tops of the parent's checkout and of the worktree. */
  from: string;
  to: string;
  /** The agent's workspace within the worktree. */
  root: string;
  /** The checkout's ignored files and folders, as git lists them. */
  ignored: readonly string[];
  /** The globs of `worktree.copy`. */
  copy: readonly string[];
  /** That of the parent's commands. */
  env: NodeJS.ProcessEnv;
  signal?: AbortSignal;
}

/** For what the parent keeps outside its checkout. It is in the workspace, since a sandboxed command can use no other place. */
const OWN_FOLDER = ".flotilla-deps";
/** Without these, a build would use other versions, or published copies of the project's own modules. */
const isNeeded = (name: string): boolean => LOCK_FILE.test(name) || /(^|\/)go\.work$|\.egg-info$/.test(name);
const HOLDS_PATHS = /^(\.env.*|go\.work|\.modules\.yaml|\.pnpm-workspace-state.*)$/;

export async function provideDependencies(request: DependencyRequest): Promise<Dependencies> {
  const { from, to, root, env } = request;
  const top = { from, to };
  const workspace = join(from, relative(to, root));
  // In a repository of dotfiles, the user's programs are no part of the project.
  const project = env.HOME && isIn(from, realPathIfAny(env.HOME) ?? "") ? { from: workspace, to: root } : top;
  const isPython = await isPythonProject(root);
  const venvs = activeVenvs(env);
  const ignored = request.ignored.map((name) => name.replace(/\/$/, ""));
  const names = outermost([
    ...ignored.filter((name) => isNeeded(name) || isPackageFolder(join(from, name))),
    ...venvs.filter((venv) => isIn(from, venv)).map((venv) => relative(from, venv)),
    ...(await matching(request.copy, workspace, from, ignored)),
  ]).filter((name) => isIn(project.from, join(from, name)) && !existsSync(join(to, name)));
  const copies = names.flatMap((name) => {
    const real = realPathIfAny(join(from, name));
    return real && !isIn(real, to) ? { from: real, to: join(to, name) } : [];
  });

  for (const venv of venvs.filter((each) => !isIn(from, each) && !copies.some((copy) => copy.from === each)))
    if (isPython || (await editableFolders(await sitesOf(venv), new Relocation([project]))).length > 0)
      copies.push({ from: venv, to: join(await ownFolderIn(root), `venv-${venvs.indexOf(venv) + 1}`) });

  const moves = [project, ...copies.filter((copy) => !isIn(project.from, copy.from))];
  const relocation = new Relocation(moves);
  for (const copy of copies) await copyAndRelocate(copy, top, relocation, request.signal);

  const provided = copies.map((copy) => relative(to, copy.to));
  const pythonPath = isPython ? await editableFolders(await sitesOnPath(workspace, env, relocation), relocation) : [];
  return {
    moves,
    provided,
    installed: await fingerprintOf(to, provided),
    readyAt: Date.now(),
    ...(pythonPath.length > 0 && { pythonPath }),
    ...((await sharesCargoTarget(request, relocation)) && { cargoTarget: join(await ownFolderIn(root), "target") }),
  };
}

/** The ignored files and folders that the globs name, from the top. */
async function matching(globs: readonly string[], cwd: string, top: string, ignored: string[]): Promise<string[]> {
  if (globs.length === 0) return [];
  const patterns = globs.map((each) => each.replace(/^\.?\/|\/(\*\*)?$/g, "")).filter(Boolean);
  // Only a glob that names an ignored folder looks inside it, so that **/.env does not search node_modules.
  const bases = patterns.map((pattern) => join(cwd, picomatch.scan(pattern).base));
  const ignore = ignored
    .filter((name) => !bases.some((base) => isIn(join(top, name), base)))
    .map((name) => `${relative(cwd, join(top, name)).replace(/[^\w/.-]/g, "\\$&")}/*/**`);
  const options = { cwd, dot: true, onlyFiles: false, expandDirectories: false, followSymbolicLinks: false };
  const found = await glob(patterns, { ...options, ignore: [...ignore, "**/.git/**"] });
  const named = [...found, ...patterns.filter((pattern) => existsSync(join(cwd, pattern)))];
  return named
    .map((name) => relative(top, join(cwd, name)))
    .flatMap((name) => (ignored.some((each) => isIn(each, name)) ? name : ignored.filter((each) => isIn(name, each))));
}

async function copyAndRelocate(copy: Move, top: Move, relocation: Relocation, signal?: AbortSignal): Promise<void> {
  const { from, to } = copy;
  if (!(await stat(from)).isDirectory()) {
    await mkdir(dirname(to), { recursive: true });
    await copyFile(from, to);
    return HOLDS_PATHS.test(basename(to)) ? relocateScript(to, relocation) : undefined;
  }
  await copyFolder(copy, top, signal);
  const named = ["-path", "*/.bin/*", "-o", "-name", ".modules.yaml", "-o", "-name", ".pnpm-workspace-state*"];
  const [links, scripts, configs] = await Promise.all([
    find(to, ["-type", "l"]),
    find(to, ["-type", "f", "(", ...named, ")"]),
    basename(to) === "node_modules" ? [] : find(to, ["-name", "pyvenv.cfg"]),
  ]);
  await fewAtATime(links, (link) => relocateLink(link, copy, top, relocation));
  await fewAtATime(scripts, (script) => relocateScript(script, relocation));
  for (const config of configs) await relocateVenv(dirname(config), relocation);
  // The rule that ignored the original may not match the copy, as when that was a link.
  if (isPackageFolder(to)) await ignoreAllIn(to);
}

const ignoreAllIn = (folder: string): Promise<void> =>
  writeFile(join(folder, ".gitignore"), "*\n", { flag: "wx" }).catch(() => {});

async function ownFolderIn(root: string): Promise<string> {
  const folder = join(root, OWN_FOLDER);
  await mkdir(folder, { recursive: true });
  await ignoreAllIn(folder);
  return folder;
}

/** Cargo tells what is built by relative paths and times, so in a shared folder it would run another checkout's build. */
async function sharesCargoTarget({ to, root, env }: DependencyRequest, relocation: Relocation): Promise<boolean> {
  if (![to, root].some((folder) => existsSync(join(folder, "Cargo.toml")))) return false;
  const target = env.CARGO_TARGET_DIR ?? env.CARGO_BUILD_TARGET_DIR;
  if (target) return target.includes(OWN_FOLDER) || (target.startsWith("/") && !relocation.ofPath(target));
  const config = await scriptAt(join(env.CARGO_HOME ?? join(env.HOME ?? "/", ".cargo"), "config.toml"));
  return /^\s*(build\.)?target-dir\s*=/m.test(config ?? "");
}
