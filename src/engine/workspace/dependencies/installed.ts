// Which packages are installed in a checkout.
import { createHash } from "node:crypto";
import { basename, dirname, join, relative } from "node:path";
import type { Worktree } from "../../../protocol/index.ts";
import { isRecord, jsonIn } from "../../../util/index.ts";
import { entriesOf, fewAtATime, scriptAt } from "./copy.ts";
import { distributionsIn, isVenv, sitesOf } from "./python.ts";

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

/** What has been installed in a worktree since it was set up, and is not in the parent's checkout. */
export async function installedOnlyIn({ path, dependencies }: Worktree, ignored: readonly string[]): Promise<string[]> {
  if (!dependencies) return [];
  const { moves, provided, installed } = dependencies;
  const names = [...provided, ...ignored];
  if ((await fingerprintOf(path, names)) === installed) return [];
  const lists = await fewAtATime(packageFolders(path, names), async (folder) => {
    const move = moves.find(({ to }) => to === folder) ?? moves[0];
    const original = new Set(move && (await packagesIn(join(move.from, relative(move.to, folder)))));
    return (await packagesIn(folder)).filter((name) => !original.has(name));
  });
  return [...new Set(lists.flat())];
}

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
