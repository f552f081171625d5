import { join, relative, resolve } from "node:path";
import { type FileChange, refusal, type Worktree } from "../../../protocol/index.ts";
import { firstFew, oneLine } from "../../../text/index.ts";
import type { BlobStore } from "../blob-store.ts";
import { type Difference, differences, MODES } from "./differences.ts";
import { Repository } from "./repository.ts";
import { snapshot } from "./snapshot.ts";
import { checkSubmodules } from "./work.ts";

const MAX_NAMED = 8;

interface Merge {
  parent: Repository;
  /** The parent's workspace. */
  root: string;
  worktree: Worktree;
  /** What `commitWork` returns, and the files that it is known to have changed. */
  work: Promise<string>;
  expected: readonly string[];
  blobs: BlobStore;
}

/** The changes hold for as long as each file is as its `before` says. Rejects with why there is no merging. */
export async function planMerge({ parent, root, worktree, work, expected, blobs }: Merge): Promise<FileChange[]> {
  const own = new Repository(worktree.path, parent.setup);
  // Files are looked at before git does, so that a change in between fails the last check and is not overwritten.
  const seen = new Map<string, ReturnType<BlobStore["keepAt"]>>();
  for (let paths = expected.map((name) => relative(parent.top, resolve(root, name))); ; ) {
    for (const path of paths) seen.set(path, await afterYielding(() => blobs.keepAt(join(parent.top, path))));
    const [present, commit] = await Promise.all([
      snapshot(parent, { parent: worktree.base, message: "The state that work was merged into" }),
      work,
      work.then((saved) => checkSubmodules(own, saved)),
    ]);
    const [merged = "", ...conflicts] = await parent.list(
      ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", present, commit],
      { orCode: 1 },
    );
    if (conflicts.length > 0)
      throw refusal(
        `its changes conflict with others in ${firstFew(
          conflicts.map((path) => oneLine(path, 100)),
          MAX_NAMED,
        )}`,
      );
    const wanted = await differences(parent, present, merged);
    if (wanted.every(({ path }) => seen.has(path))) return changesOf({ parent, root, blobs }, merged, wanted, seen);
    paths = wanted.map(({ path }) => path);
  }
}

/** Lets other agents run between files. */
const afterYielding = <Result>(work: () => Result): Promise<Result> => new Promise(setImmediate).then(work);

function changesOf(
  { parent, root, blobs }: Pick<Merge, "parent" | "root" | "blobs">,
  tree: string,
  wanted: readonly Difference[],
  seen: ReadonlyMap<string, ReturnType<BlobStore["keepAt"]>>,
): Promise<FileChange[]> {
  // Git writes the files out itself, so that line ends and filters are as in any checkout.
  return parent.withScratch((index) =>
    parent.withScratch(async (staging) => {
      const kept = wanted.filter(({ modes }) => modes[1] !== MODES.absent).map(({ path }) => `${path}\0`);
      await parent.git(["read-tree", tree], { index });
      await parent.git(["checkout-index", "-z", "--stdin", `--prefix=${staging}/`], { index, input: kept.join("") });
      const changes: FileChange[] = [];
      for (const { path: inRepository, modes } of wanted) {
        const path = relative(root, join(parent.top, inRepository));
        const [before, after] = [
          seen.get(inRepository),
          await afterYielding(() => blobs.keepAt(join(staging, inRepository))),
        ];
        if (modes.includes(MODES.submodule)) throw refusal(`${path} is a submodule, which cannot be merged`);
        if (path.startsWith("../")) throw refusal(`${path} is outside the workspace`);
        if (before && modes[0] === MODES.absent)
          throw refusal(`its changes conflict with others in ${path}, which git ignores`);
        if ([before, after].some((version) => version && !version.hash)) throw refusal(`${path} is larger than 16 MB`);
        if (before?.hash && after?.hash)
          after.hash = await withOwnLineEnds(parent, inRepository, blobs, [before.hash, after.hash]);
        // Git knows only whether a file is executable, so any other keeps the mode that it has.
        const keepsMode = modes[0] === modes[1] && modes[1] !== MODES.symlink;
        changes.push({
          path,
          before: before?.hash ?? null,
          after: after?.hash ?? null,
          ...(!keepsMode && { beforeMode: before?.mode, afterMode: after?.mode }),
        });
      }
      return changes;
    }),
  );
}

/** With `core.autocrlf=input`, git writes LF to a file that the user keeps with CRLF. */
async function withOwnLineEnds(
  parent: Repository,
  path: string,
  blobs: BlobStore,
  [before, after]: [string, string],
): Promise<string> {
  const text = blobs.read(before)?.includes("\r\n") ? blobs.read(after)?.toString("latin1") : undefined;
  if (text === undefined || text.includes("\r")) return after;
  const isConverted = /^i\/lf +w\/crlf/.test(await parent.git(["ls-files", "--eol", "--", path]));
  return isConverted ? blobs.keep(Buffer.from(text.replaceAll("\n", "\r\n"), "latin1")) : after;
}
