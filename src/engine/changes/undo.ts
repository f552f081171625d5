// Takes changes back, all or none, and leaves what others have done to the same files since.

import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { type Batch, type FileChange, refusal } from "../../protocol/index.ts";
import { capitalized, oneLine } from "../../text/index.ts";
import type { Ledger } from "../journal/index.ts";
import { type BlobStore, type Workspaces, withoutChange } from "../workspace/index.ts";
import { makeBatch, namesIn, pathsIn } from "./batches.ts";
import { changesIn, type Selection } from "./change-log.ts";

interface Undoing extends Omit<Batch, "changes"> {
  agent: string;
  /** Called with the files locked. It throws to refuse. */
  check(): void;
}

/** Returns the sentences that tell the user what was put back. */
export async function takeBack(
  ledger: Ledger,
  workspaces: Workspaces,
  selection: Selection,
  { agent, check, ...rest }: Undoing,
): Promise<string> {
  const changes = changesIn(selection.certain);
  const byCommand = new Set(
    selection.certain.flatMap((entry) => (entry.isByCommand ? entry.changes : [])).map(({ path }) => path),
  );
  return workspaces.files.exclusively(pathsIn({ root: rest.root, changes }), () => {
    check();
    const batch: Batch = { ...rest, changes: reversalOf(rest.root, changes, workspaces.blobs) };
    const fromCommands = batch.changes.filter(({ path }) => byCommand.has(path));
    const folder = keepReplaced(ledger, workspaces.blobs, fromCommands);
    const problem = makeBatch(ledger, workspaces, agent, batch);
    if (problem) throw refusal(`${capitalized(problem)}.`);
    if (fromCommands.length === 0) return "";
    const kept = folder ? ` In case you saved one of them meanwhile, what they held until now is in ${folder}.` : "";
    return `Commands had changed ${namesIn(fromCommands)}.${kept}`;
  });
}

/** A snapshot cannot tell a command's change from one that the user saved while it ran. */
function keepReplaced(ledger: Ledger, blobs: BlobStore, changes: readonly FileChange[]): string | undefined {
  const folder = join(ledger.folder, "replaced", String(ledger.state.seq));
  for (const { path, before } of changes) {
    const bytes = before === null ? undefined : blobs.read(before);
    if (!bytes) continue;
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), bytes);
  }
  return existsSync(folder) ? folder : undefined;
}

/** One change a file. Throws where a later change by another overlaps. */
function reversalOf(root: string, changes: readonly FileChange[], blobs: BlobStore): FileChange[] {
  const reversal = new Map<string, FileChange>();
  const overlapping = new Set<string>();
  const bytesOf = (path: string, hash: string) => {
    const bytes = blobs.read(hash);
    if (!bytes) throw refusal(`No copy of ${path} was kept, as of none over 16 MB.`);
    return bytes;
  };
  for (const { path, before, after, beforeMode } of changes.toReversed()) {
    const now = reversal.has(path) ? undefined : blobs.keepAt(resolve(root, path));
    const hash = now ? (now.hash ?? "too large") : null;
    const step = reversal.get(path) ?? { path, before: hash, after: hash, beforeMode: now?.mode, afterMode: now?.mode };
    reversal.set(path, step);
    if (step.after === after || step.after === before) step.after = before;
    else {
      const rest =
        step.after &&
        before &&
        after &&
        withoutChange(bytesOf(path, step.after), bytesOf(path, before), bytesOf(path, after));
      if (rest) step.after = blobs.keep(rest);
      else overlapping.add(path);
    }
    step.afterMode = beforeMode ?? step.afterMode;
  }
  if (overlapping.size > 0)
    throw refusal(
      `Later changes, by you or by another agent, overlap these in ${oneLine([...overlapping].join(", "), 600)}. Take those back first.`,
    );
  return [...reversal.values()];
}
