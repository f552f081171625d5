// Copies installed files, and leaves nothing in the copy that leads back.
import { execFile } from "node:child_process";
import { chmod, mkdir, readdir, readFile, readlink, rm, stat, statfs, symlink, writeFile } from "node:fs/promises";
import { basename, dirname, isAbsolute, relative, resolve } from "node:path";
import { promisify } from "node:util";
import pLimit from "p-limit";
import { type Move, refusal } from "../../../protocol/index.ts";
import { formatCount, oneLine } from "../../../text/index.ts";
import { isIn } from "../../../util/index.ts";
import { type Relocation, realPathIfAny } from "./relocation.ts";

/** Programs do the walking, since Node's own would fill the thread pool that every agent's file access goes through. */
const run = promisify(execFile);

/** Never a link, which a write would go through. A clone takes no room, where the file system can make one. */
const COPY = process.platform === "darwin" ? ["-cRPp"] : ["-a"];
const CLONE = process.platform === "linux" ? ["--reflink=auto"] : [];
const CACHES = /^\.(cache|vite|vite-temp|vitest)$/;
const VENV_PARTS = /^(pyvenv\.cfg|bin|lib|lib64|include|share|etc)$/;
const INTERPRETER = /^(python|pypy)[\d.]*t?$/;
const LARGEST_SCRIPT = 1024 * 1024;
const LONGEST_SHEBANG = 127;

/** Each copy must see the room that the one before it has left. */
const oneAtATime = pLimit(1);
export const fewAtATime: <Item, Result>(items: Item[], work: (item: Item) => Promise<Result>) => Promise<Result[]> = (
  items,
  work,
) => pLimit(4).map(items, work);

export const entriesOf = (folder: string): Promise<string[]> => readdir(folder).catch(() => []);

export async function find(folder: string, expression: readonly string[]): Promise<string[]> {
  const { stdout } = await run("find", [folder, ...expression, "-print0"], { maxBuffer: 2 ** 28 }).catch(
    // It goes on past a folder that it cannot read.
    (error: { stdout?: string }) => ({ stdout: error.stdout ?? "" }),
  );
  return stdout.split("\0").slice(0, -1);
}

/** Without caches. A virtual environment may also hold the checkout itself, and other projects. */
export async function copyFolder({ from, to }: Move, top: Move, signal?: AbortSignal): Promise<void> {
  const isLeftOut = (name: string) =>
    isIn(from, top.from) ? !VENV_PARTS.test(name) : basename(to) === "node_modules" && CACHES.test(name);
  const names = (await readdir(from)).filter((name) => !isLeftOut(name));
  await mkdir(to, { recursive: true });
  if (names.length === 0) return;
  await oneAtATime(async () => {
    try {
      const options = { cwd: from, signal, maxBuffer: 2 ** 28 };
      const [{ stdout }, disk] = await Promise.all([run("du", ["-skc", "--", ...names], options), statfs(to)]);
      const size = 1024 * Number(/(\d+)\s+\S+\s*$/.exec(stdout)?.[1]);
      if (2 * size > disk.bavail * disk.bsize)
        throw new Error(`its ${formatCount(Math.ceil(size / 2 ** 20))} MB would take most of the disk's free space`);
      await run("cp", [...COPY, ...CLONE, "--", ...names, to], options);
    } catch (error) {
      const { stderr, message } = error as Error & { stderr?: string };
      throw refusal(
        `${from} could not be copied into its worktree: ${oneLine(stderr || message, 300)}. Mend that and resume it, or give the task to an agent with paths and no worktree`,
      );
    }
  });
}

/** A link in the copy leads to the same place as its original, or to that place's own copy. */
export async function relocateLink(link: string, folder: Move, top: Move, relocation: Relocation): Promise<void> {
  const written = await readlink(link);
  const target = resolve(dirname(folder.from + link.slice(folder.to.length)), written);
  const staysIn = ({ from, to }: Move) =>
    isIn(from, target) && resolve(dirname(link), written) === to + target.slice(from.length);
  if (!isAbsolute(written) && (staysIn(folder) || staysIn(top))) return;
  const real = realPathIfAny(target) ?? target;
  const moved = INTERPRETER.test(basename(link)) ? undefined : (relocation.ofPath(target) ?? relocation.ofPath(real));
  if (!moved && isAbsolute(written)) return;
  await rm(link);
  await symlink(moved ? relative(dirname(link), moved) : target, link);
}

/** Undefined for what is missing, large, or not UTF-8 text. */
export async function scriptAt(path: string): Promise<string | undefined> {
  const stats = await stat(path).catch(() => undefined);
  if (!stats?.isFile() || stats.size > LARGEST_SCRIPT) return undefined;
  const text = await readFile(path, "utf8");
  return /[\0\uFFFD]/.test(text) ? undefined : text;
}

export async function relocateScript(path: string, relocation: Relocation): Promise<void> {
  const before = await scriptAt(path);
  const after = before && relocation.inText(before);
  if (!after || after === before) return;
  const { mode } = await stat(path);
  await rm(path);
  await writeFile(path, after.replace(/^#!(\/.*\/python[\d.]*)\n/, launchable));
  await chmod(path, mode);
}

/** The kernel takes no long line and no space there. This is what pip writes instead. */
const launchable = (line: string, python: string): string =>
  line.length > LONGEST_SHEBANG || /\s/.test(python) ? `#!/bin/sh\n'''exec' "${python}" "$0" "$@"\n' '''\n` : line;
