// Journals a batch of changes around making it, so that a crash leaves all of it or none.
import { join } from "node:path";
import type { Batch, Fact } from "../../protocol/index.ts";
import type { Ledger } from "../agent/index.ts";
import { applyBatch } from "../workspace/index.ts";
import type { Workspaces } from "./workspaces.ts";

export const placesIn = ({ root, changes }: Batch): { real: string }[] =>
  changes.map(({ path }) => ({ real: path.startsWith("/") ? path : join(root, path) }));

/** To be called with the files locked. Returns why nothing was changed, if so. */
export function makeBatch(
  ledger: Ledger,
  { archive }: Workspaces,
  agent: string,
  batch: Batch,
  then: readonly Fact[] = [],
): string | undefined {
  if (!ledger.state.batch) ledger.commit([{ type: "batch_began", agent, batch }], true);
  const problem = applyBatch(batch, archive);
  ledger.commit([{ type: "batch_ended", agent, isMade: !problem }, ...(problem ? [] : then)]);
  return problem;
}

/** Deals with the one that the session's last owner died in. */
export async function recoverBatch(ledger: Ledger, workspaces: Workspaces): Promise<void> {
  const { batch } = ledger.state;
  if (batch)
    await workspaces.files.exclusively(placesIn(batch), () => makeBatch(ledger, workspaces, batch.agent, batch));
}
