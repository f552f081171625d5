// Journals a batch of changes around making it, so that a crash leaves all of it or none.

import { join } from "node:path";
import { agentOf, type Batch, type FileChange, type FleetState, labelOf, type NewEvent } from "../../protocol/index.ts";
import { firstFew, oneLine } from "../../text/index.ts";
import { type Ledger, noteTo } from "../journal/index.ts";
import { applyBatch, type Workspaces } from "../workspace/index.ts";

const MAX_NAMED = 30;

export const pathsIn = ({ root, changes }: Pick<Batch, "root" | "changes">): { real: string }[] =>
  changes.map(({ path }) => ({ real: path.startsWith("/") ? path : join(root, path) }));

export const namesIn = (changes: readonly FileChange[]): string =>
  firstFew([...new Set(changes.map(({ path }) => oneLine(path, 200)))], MAX_NAMED);

/** To be called with the files locked. Returns why nothing was changed, if so. */
export function makeBatch(ledger: Ledger, { blobs }: Workspaces, agent: string, batch: Batch): string | undefined {
  if (!ledger.state.batch) ledger.commit([{ type: "batch_began", agent, batch }], true);
  const problem = applyBatch(batch, blobs);
  const sequel = batch.purpose === "undo" ? [noteOfUndo(ledger.state, agent, batch)] : (batch.events ?? []);
  ledger.commit([{ type: "batch_ended", agent, isMade: !problem }, ...(problem ? [] : sequel)]);
  return problem;
}

function noteOfUndo(state: FleetState, agent: string, { changes }: Batch): NewEvent {
  const who = agent === state.mainId ? "the main agent's last turn" : labelOf(agentOf(state, agent));
  return noteTo(state.mainId, `The user undid the changes of ${who} to: ${namesIn(changes)}.`);
}

/** Deals with the one that the session's last owner died in. */
export async function recoverBatch(ledger: Ledger, workspaces: Workspaces): Promise<void> {
  const { batch } = ledger.state;
  if (batch)
    await workspaces.files.exclusively(pathsIn(batch), () => makeBatch(ledger, workspaces, batch.agent, batch));
}
