// Which packages are installed in a checkout.
import { createHash } from "node:crypto";
import { stat } from "node:fs/promises";
import { basename, dirname, join, relative, resolve } from "node:path";
import type { Move, Worktree } from "../../../protocol/index.ts";
import { isIn, isRecord, jsonIn } from "../../../util/index.ts";
import { entriesOf, fewAtATime, find, scriptAt } from "./copy.ts";
import { distributionsIn, isVenv, sitesOf } from "./python.ts";

const CODE = /\.([cm]?[jt]s|py|php|rb|go)$/;
const GENERATED = /\/\.(cache|vite[\w-]*|tmp|bin)\/|^\/bin\/|editable/;

export const isPackageFolder = (path: string): boolean => /\/(node_modules|vendor)$/.test(path) || isVenv(path);

/** Those that lie in none of the others. */
export function outermost(names: readonly string[]): string[] {
  const all = new Set(names);
  const isBelow = (name: string): boolean =>
    name !== dirname(name) && (all.has(dirname(name)) || isBelow(dirname(name)));
  return [...all].filter((name) => !isBelow(name));
}

async function packagesIn(folder: string): Promise<string[]> {
  if (isVenv(folder))
    return (await distributionsIn(await sitesOf(folder))).map((info) => basename(info).replace(/\.\w+-info$/, ""));
  const entries = (await entriesOf(folder)).filter((name) => !name.startsWith("."));
  const isGroup = (name: string) => name.startsWith("@") || basename(folder) === "vendor";
  const names = await fewAtATime(entries, async (name) =>
    isGroup(name) ? (await entriesOf(join(folder, name))).map((inner) => `${name}/${inner}`) : name,
  );
  return fewAtATime(names.flat(), async (name) => {
    const manifest = jsonIn((await scriptAt(join(folder, name, "package.json"))) ?? "");
    return isRecord(manifest) && manifest.version ? `${name}@${manifest.version}` : name;
  });
}

const packageFolders = (top: string, names: readonly string[]): string[] =>
  outermost(names.map((name) => join(top, name).replace(/\/$/, "")).filter(isPackageFolder)).sort();

/** Changes when a package is installed in one of these folders, or in a new one. */
export async function fingerprintOf(top: string, names: readonly string[]): Promise<string> {
  const packages = await fewAtATime(packageFolders(top, names), packagesIn);
  return createHash("sha256").update(packages.flat().join()).digest("hex").slice(0, 16);
}

/** The packages that the agent has installed and its parent lacks, or else the installed files that it has patched. */
export async function installedOnlyIn({ path, dependencies }: Worktree, ignored: readonly string[]): Promise<string[]> {
  if (!dependencies) return [];
  const { moves, provided, installed, readyAt } = dependencies;
  const names = [...provided, ...ignored];
  const folders = packageFolders(path, names).flatMap((folder) => {
    const move = moves.find(({ to }) => to === folder) ?? moves[0];
    return move ? { from: join(move.from, relative(move.to, folder)), to: folder } : [];
  });
  const isSame = (await fingerprintOf(path, names)) === installed;
  const packages = isSame ? [] : (await fewAtATime(folders, addedTo)).flat();
  if (packages.length > 0) return [...new Set(packages)];
  return (await fewAtATime(folders, (folder) => patchedIn(folder, readyAt))).flat().map((file) => relative(path, file));
}

async function addedTo({ from, to }: Move): Promise<string[]> {
  const original = new Set(await packagesIn(from));
  return (await packagesIn(to)).filter((name) => !original.has(name));
}

async function patchedIn({ from, to }: Move, since: number): Promise<string[]> {
  // Only minutes are portable. The copy has kept its originals' times, so few files are this new.
  const minutes = Math.ceil((Date.now() - since) / 60_000) + 1;
  const recent = await find(to, ["-type", "f", "-mmin", `-${minutes}`]);
  const code = recent.filter((file) => CODE.test(file) && !GENERATED.test(file.slice(to.length)));
  const patched = await fewAtATime(code, async (file) => {
    if (((await stat(file).catch(() => undefined))?.mtimeMs ?? 0) <= since) return [];
    const [before, after] = await Promise.all([scriptAt(from + file.slice(to.length)), scriptAt(file)]);
    return before === undefined || before === after ? [] : file;
  });
  return patched.flat();
}

/** `name` is from the worktree's root. */
export const isProvided = ({ path, root, dependencies }: Worktree, name: string): boolean =>
  dependencies?.provided.some((each) => isIn(join(path, each), resolve(root, name))) ?? false;

/** Of a worktree's ignored files and folders, those that are the agent's work, and not installed or provided. */
export function withoutDependencies({ path, dependencies }: Worktree, ignored: readonly string[]): string[] {
  const theirs = new Set([
    ...(dependencies?.provided ?? []),
    ...packageFolders(path, ignored).map((each) => relative(path, each)),
  ]);
  // Git also lists a folder that holds nothing but ignored files.
  const above = new Set([...theirs].map(dirname));
  const isTheirs = (name: string): boolean => theirs.has(name) || (name !== dirname(name) && isTheirs(dirname(name)));
  return ignored.filter((each) => {
    const name = each.replace(/\/$/, "");
    const isListedByParts = above.has(name) && ignored.some((other) => other !== each && other.startsWith(each));
    return !isTheirs(name) && !isListedByParts && !/(^|\/)\.flotilla-deps(\/|$)/.test(name);
  });
}
