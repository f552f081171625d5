// Python environments, and the places in them where an editable install records the path of its sources.

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { stat, writeFile } from "node:fs/promises";
import { dirname, isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { isRecord, jsonIn } from "../../../util/index.ts";
import { foldersOn } from "../../sandbox/index.ts";
import { entriesOf, fewAtATime, find, relocateScript, scriptAt } from "./copy.ts";
import { type Relocation, realPathIfAny } from "./relocation.ts";

const POINTER = /\.(pth|egg-link)$|^_.*editable.*\.py$/;
const MANIFESTS = ["pyproject.toml", "setup.py", "setup.cfg"];
const PRINT_SITES = "import site; print(*site.getsitepackages(), site.getusersitepackages(), sep='\\n')";

export const isVenv = (folder: string): boolean => existsSync(join(folder, "pyvenv.cfg"));

/** By their real paths. */
export function activeVenvs(env: NodeJS.ProcessEnv): string[] {
  const named = [env.VIRTUAL_ENV, env.UV_PROJECT_ENVIRONMENT, ...foldersOn(env.PATH).map(dirname)];
  return [...new Set(named.flatMap((path) => (path && isAbsolute(path) && isVenv(path) && realPathIfAny(path)) || []))];
}

export async function isPythonProject(folder: string): Promise<boolean> {
  const named = [...MANIFESTS, "requirements*.txt", "Pipfile"].flatMap((name) => ["-o", "-name", name]).slice(1);
  const visible = ["-mindepth", "1", "-maxdepth", "3", "-name", ".*", "-prune", "-o"];
  return (await find(folder, [...visible, "(", ...named, ")", "!", "-type", "d"])).length > 0;
}

export async function sitesOf(venv: string): Promise<string[]> {
  const versions = await entriesOf(join(venv, "lib"));
  return versions.map((version) => join(venv, "lib", version, "site-packages"));
}

async function filesIn(sites: string[], name: RegExp): Promise<string[]> {
  const lists = sites.map(async (site) =>
    (await entriesOf(site)).flatMap((entry) => (name.test(entry) ? join(site, entry) : [])),
  );
  return (await Promise.all(lists)).flat();
}

export const distributionsIn = (sites: string[]): Promise<string[]> => filesIn(sites, /\.(dist|egg)-info$/);

/** For each editable install of the checkout's code, the worktree's folder that it should be imported from. */
export async function editableFolders(sites: string[], relocation: Relocation): Promise<string[]> {
  const folders = await fewAtATime(await filesIn(sites, POINTER), async (file) => {
    const targets = relocation.targetsIn((await scriptAt(file)) ?? "");
    // A finder names the package itself.
    return file.endsWith(".py") ? targets.map(dirname) : targets;
  });
  return [...new Set(folders.flat())];
}

/** The packages that were installed from a folder, with that folder. */
export async function localInstalls(sites: string[]): Promise<{ info: string; source: string; isEditable: boolean }[]> {
  const installs = await fewAtATime(await distributionsIn(sites), async (info) => {
    const origin = jsonIn((await scriptAt(join(info, "direct_url.json"))) ?? "");
    if (!isRecord(origin) || !isRecord(origin.dir_info) || !String(origin.url).startsWith("file:///")) return [];
    return { info, source: fileURLToPath(String(origin.url)), isEditable: origin.dir_info.editable === true };
  });
  return installs.flat();
}

/** Those of the Python on the PATH. A program that the project has put there is not run. */
export async function sitesOnPath(cwd: string, env: NodeJS.ProcessEnv, relocation: Relocation): Promise<string[]> {
  const python = foldersOn(env.PATH)
    .flatMap((folder) => [join(folder, "python3"), join(folder, "python")])
    .find((path) => existsSync(path));
  if (!python || relocation.ofPath(python) || isVenv(dirname(dirname(python)))) return [];
  return promisify(execFile)(python, ["-I", "-S", "-c", PRINT_SITES], { cwd, env, timeout: 10_000 }).then(
    ({ stdout }) => stdout.split("\n").filter(Boolean),
    () => [],
  );
}

export async function relocateVenv(venv: string, relocation: Relocation): Promise<void> {
  const sites = await sitesOf(venv);
  const scripts = [...(await find(join(venv, "bin"), ["-type", "f"])), ...(await filesIn(sites, POINTER))];
  await fewAtATime(scripts, (file) => relocateScript(file, relocation));
  for (const { info, source, isEditable } of await localInstalls(sites)) {
    const moved = isEditable && relocation.ofPath(source);
    if (!moved) continue;
    await relocateScript(join(info, "direct_url.json"), relocation);
    await keepFreshForUv(join(info, "uv_cache.json"), source, moved);
  }
}

/** `uv run` would build the project again, which takes a network, because the worktree's files are newer than the install. */
async function keepFreshForUv(file: string, source: string, moved: string): Promise<void> {
  const record = jsonIn((await scriptAt(file)) ?? "");
  if (!isRecord(record)) return;
  const statsOf = (path: string) => stat(path, { bigint: true }).catch(() => undefined);
  const timeOf = (ns = 0n) => ({ secs_since_epoch: Number(ns / 10n ** 9n), nanos_since_epoch: Number(ns % 10n ** 9n) });
  const lastChangeIn = async (folder: string) => {
    const all = await Promise.all(MANIFESTS.map((name) => statsOf(join(folder, name))));
    return timeOf(all.reduce((last, each) => (each && each.ctimeNs > last ? each.ctimeNs : last), 0n));
  };
  // An install that is out of date in the checkout is so here too.
  if (JSON.stringify(record.timestamp) !== JSON.stringify(await lastChangeIn(source))) return;
  record.timestamp = await lastChangeIn(moved);
  const { directories } = record;
  if (isRecord(directories))
    for (const name of Object.keys(directories))
      directories[name] &&= timeOf((await statsOf(join(moved, name)))?.birthtimeNs);
  await writeFile(file, JSON.stringify(record));
}
