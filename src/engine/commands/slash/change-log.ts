import { namesOf } from "../../../display/index.ts";
import { agentOf, FlotillaError, isLive, refusal } from "../../../protocol/index.ts";
import { counted, oneLine } from "../../../text/index.ts";
import { type ChangeLog, type LogEntry, namesIn, readChangeLog, type Selection } from "../../changes/index.ts";
import type { SessionServices } from "../../fleet/index.ts";

const COLLECTION_MS = 30_000;

/** What running jobs have changed so far is in it. */
export async function logOf({ ledger, workspaces }: SessionServices): Promise<ChangeLog> {
  await workspaces.watcher.catchUp();
  return readChangeLog(ledger.folder);
}

export const explaining = (outcome: string, work: Promise<string>): Promise<string> =>
  work.catch((error: unknown) => {
    throw error instanceof FlotillaError && error.code === "refused" ? refusal(`${error.message} ${outcome}`) : error;
  });

/** What the changes that are shown, or taken back, are not sure to cover. */
export function caveatsOf(
  { ledger: { state } }: SessionServices,
  { uncertain, gaps }: Selection,
  areLeft = false,
): string[] {
  const [users, shared] = [true, false].map((wanted) =>
    uncertain.filter(({ mayBeUsers = false }) => mayBeUsers === wanted),
  );
  const authors = [...new Set(shared?.flatMap((entry) => entry.authors.map(({ agent }) => agentOf(state, agent))))];
  const names = (entries: readonly LogEntry[] = []) => namesIn(entries.flatMap(({ changes }) => changes));
  const [unwatched = [], files = [], git = []] = ["unwatched", "file", "git"].map((wanted) =>
    gaps.flatMap(({ kind, name }) => (kind === wanted ? name : [])),
  );
  const left = areLeft ? ", so they stay" : "";
  return [
    authors.length > 0 &&
      `The changes to ${names(shared)} came while commands of ${namesOf(authors)} overlapped, and their author is not certain${left && `${left} until all of those agents are undone`}.`,
    users?.length && `The changes to ${names(users)} came while a long-running job was on, and may be your own${left}.`,
    unwatched.length > 0 &&
      `What ${counted(unwatched.length, "command")} changed was not seen: ${oneLine(unwatched.join("; "), 300)}`,
    files.length > 0 &&
      `No copy was kept of the changes to ${oneLine([...new Set(files)].join(", "), 300)} (too large, ignored, denied, or not named in UTF-8)${left}.`,
    areLeft && git.length > 0 && `Git's branches and commits stay as they are after: ${oneLine(git.join("; "), 300)}`,
  ].filter((caveat) => typeof caveat === "string");
}

/** Items that had finished before their remote map was stopped are still merged, which must not come after an undo. */
export async function untilCollected({ ledger: { state, waiters } }: SessionServices): Promise<void> {
  const stopped = () =>
    state.workflowOwnerIds.map((id) => agentOf(state, id)).filter((each) => each.map && !isLive(each));
  const deadline = Date.now() + COLLECTION_MS;
  if (await waiters.until(() => stopped().length === 0, new AbortController().signal, { deadline })) return;
  throw refusal(`The work of ${namesOf(stopped())} is still being collected from the workers' store. Try again later.`);
}
