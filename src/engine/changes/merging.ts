// Plans a merge and makes it, as one batch.

import { type Batch, refusal } from "../../protocol/index.ts";
import type { RunContext } from "../loop/index.ts";
import { type Merge, planMerge, type Workspaces } from "../workspace/index.ts";
import { makeBatch, pathsIn } from "./batches.ts";
import { whyInstall } from "./worktree-setup.ts";

/** Others may keep changing a file between the plan and the lock. */
const MAX_TRIES = 8;

export type MayApply = (paths: string[]) => boolean;

/** What a worktree has besides its sources: ignored files, and packages that are installed only there. */
export type LeftBehind = Pick<Batch, "leftOut"> & { installed: string[] };

interface Merging {
  merge: Merge;
  mayApply: MayApply;
  leftBehind?(): Promise<LeftBehind>;
}

/** Resolves with the paths if `mayApply` has said no. */
export async function makeMerge(
  { id, ledger, signal }: RunContext,
  workspaces: Workspaces,
  { merge, mayApply, leftBehind }: Merging,
): Promise<string[] | undefined> {
  const { blobs, files } = workspaces;
  for (let tries = 1; ; tries++) {
    const changes = await planMerge(merge, blobs);
    const paths = changes.map(({ path }) => path);
    const { leftOut, installed = [] } = (await leftBehind?.()) ?? {};
    const batch: Batch = {
      purpose: "merge",
      root: merge.root,
      changes,
      leftOut,
      whyInstall: whyInstall(changes, installed, blobs),
    };
    const make = () => (!signal.aborted && mayApply(paths) ? makeBatch(ledger, workspaces, id, batch) : null);
    const problem = await files.exclusively(pathsIn(batch), make, signal);
    if (problem === null) return paths;
    if (!problem) return undefined;
    if (tries === MAX_TRIES) throw refusal(problem);
  }
}
