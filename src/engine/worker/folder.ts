// A worker's own folder, and what dead workers on this machine have left in theirs.
import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, realpathSync, renameSync } from "node:fs";
import { join } from "node:path";
import { shortId } from "../../text/index.ts";
import { attempt } from "../../util/index.ts";
import { readState } from "../journal/index.ts";
import { tryLock } from "../os/index.ts";
import { endProcessesOf, removeFolder } from "../workspace/index.ts";

const LOCK = "worker.lock";

export async function claimFolder(home: string): Promise<{ folder: string; release(): Promise<void> }> {
  mkdirSync(join(home, "workers"), { recursive: true, mode: 0o700 });
  const parent = realpathSync(join(home, "workers"));
  for (const name of readdirSync(parent)) if (!name.startsWith(".")) await clearIfDead(join(parent, name));
  // It is locked before another worker can see it.
  const name = shortId(randomUUID());
  const [draft, folder] = [join(parent, `.${name}`), join(parent, name)];
  mkdirSync(draft);
  const unlock = tryLock(join(draft, LOCK));
  renameSync(draft, folder);
  return { folder, release: () => removeFolder(folder).then(unlock, unlock) };
}

/** The commands of a worker that was killed outlive it. */
async function clearIfDead(folder: string): Promise<void> {
  const unlock = attempt(() => tryLock(join(folder, LOCK)));
  if (!unlock) return;
  const states = (attempt(() => readdirSync(folder)) ?? []).flatMap(
    (name) => attempt(() => readState(join(folder, name))) ?? [],
  );
  await Promise.all(states.map(endProcessesOf));
  await removeFolder(folder).then(unlock, unlock);
}
