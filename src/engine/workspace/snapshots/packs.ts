// Snapshots as git packs, which is how files travel between machines.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { Git } from "./git.ts";
import { type Borrowed, createRepository } from "./repository.ts";

/** Smaller packs are taken apart, since thousands of them would slow git down. */
const KEPT_WHOLE_FROM = 256 * 1024;

/** All that the trees hold. What `known` holds is left out, and a changed file goes as a delta against it. */
export async function packOf(git: Git, trees: readonly string[], known?: string): Promise<Buffer> {
  const objects = await git.bytes(["rev-list", "--objects", ...trees, ...(known ? ["--not", known] : [])]);
  const input = Buffer.concat([Buffer.from(known ? `-${known}\n` : ""), objects]);
  return git.bytes(["pack-objects", "--quiet", "--stdout"], { input });
}

export async function unpack(git: Git, input: Buffer): Promise<void> {
  const isSmall = input.length < KEPT_WHOLE_FROM;
  await git.run(isSmall ? ["unpack-objects", "-q"] : ["index-pack", "--stdin", "--fix-thin"], { input });
}

/** Makes a git directory of one pack, for sessions to borrow from. */
export async function keepPack(
  { folder, objectFormat, env }: { folder: string; objectFormat: string; env: NodeJS.ProcessEnv },
  input: Buffer,
): Promise<Borrowed> {
  mkdirSync(folder, { recursive: true });
  const git = Git.in(folder, env);
  await createRepository(git, folder, { objectFormat, objects: "", shallow: "" });
  await git.with({ GIT_DIR: folder }).run(["index-pack", "--stdin"], { input });
  return { objectFormat, objects: join(folder, "objects"), shallow: "" };
}

/** The bytes in a tree's files. */
export async function sizeOfTree(git: Git, tree: string): Promise<number> {
  const sizes = await git.run(["ls-tree", "-r", "--format=%(objectsize)", tree]);
  return sizes.split("\n").reduce((sum, size) => sum + (Number(size) || 0), 0);
}
