// Commands that show one agent's changes, and take them back.

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import {
  type Agent,
  type Batch,
  type FileChange,
  findAgent,
  isLive,
  labelOf,
  MAIN_REF,
  mainOf,
  type Reply,
  refusal,
  type Worktree,
} from "../../../protocol/index.ts";
import { counted, oneLine, shortId } from "../../../text/index.ts";
import { type History, historyOf, makeBatch, namesIn, pathsIn } from "../../changes/index.ts";
import type { SessionServices } from "../../fleet/index.ts";
import { covers, holdersAgainst, isReadOnlyCommand } from "../../policy/index.ts";
import { type BlobStore, checkWorkspace, diffOf, isBinary, withoutChange } from "../../workspace/index.ts";
import type { Handlers } from "../context.ts";

const MAX_FILES_SHOWN = 100;
const EMPTY = Buffer.alloc(0);

export const changeCommands: Handlers<"agents diff" | "agents undo"> = {
  async "agents diff"(services, id) {
    const { agent, history, who } = lookUp(services, id);
    const diffs = [
      ...history.changes.map((change) => () => ({
        path: change.path,
        diff: diffFor(change, services.workspaces.blobs),
      })),
      ...(agent.worktree && existsSync(agent.worktree.root)
        ? await unmergedDiffs(services, agent, agent.worktree)
        : []
      ).map((each) => () => each),
    ];
    const remarks = [
      diffs.length === 0 &&
        (history.wasUndone ? `The changes of ${who} have been undone.` : `No file was changed by ${who}.`),
      diffs.length > MAX_FILES_SHOWN && `${counted(diffs.length - MAX_FILES_SHOWN, "more change")} are not shown.`,
      agent.worktree && `Its latest work is not merged, and is only in ${agent.worktree.root}.`,
      unseenIn(history),
    ];
    return replyWith(
      diffs.slice(0, MAX_FILES_SHOWN).map((make) => make()),
      remarks.filter(Boolean).join(" "),
    );
  },

  async "agents undo"(services, id) {
    const { ledger, workspaces } = services;
    const { agent, history, who } = lookUp(services, id);
    const { root = "", changes } = history;
    if (changes.length === 0) {
      const why = history.wasUndone
        ? "its changes have been undone already"
        : agent.worktree
          ? "its worktree was never merged"
          : "it changed no file";
      throw refusal(`There is nothing of ${who} to undo: ${why}. ${unseenIn(history)}`.trim());
    }
    checkWorkspace(ledger.state.cwd);
    if (!existsSync(root))
      throw refusal(`${who} worked in its parent's worktree, which has been merged. Undo the parent.`);
    await workspaces.files.exclusively(pathsIn({ purpose: "undo", root, changes }), () => {
      if (isLive(agent)) throw refusal(`Stop ${who} first, or wait for it: it is still at work.`);
      checkUnclaimed(services, agent, changes);
      const batch: Batch = { purpose: "undo", root, changes: reversalOf(root, changes, workspaces.blobs) };
      const problem = makeBatch(ledger, workspaces, agent.id, batch);
      if (problem) throw refusal(`Nothing was undone: ${problem}.`);
    });
    return `Undid the changes of ${who} to ${namesIn(changes)}. ${unseenIn(history)}`.trim();
  },
};

function lookUp(
  { ledger: { state, folder } }: SessionServices,
  id: string,
): { agent: Agent; history: History; who: string } {
  const isMain = id.toLowerCase() === MAIN_REF;
  const agent = isMain ? mainOf(state) : findAgent(state, id);
  if (agent.runs[0]?.session)
    throw refusal(`${labelOf(agent)} is a session of its own. Ask there: flotilla attach ${shortId(agent.id)}`);
  return {
    agent,
    history: historyOf(folder, agent, isMain),
    who: isMain ? "the main agent's last turn" : labelOf(agent),
  };
}

function unseenIn({ commands }: History): string {
  const writing = commands.filter((command) => !isReadOnlyCommand(command));
  if (writing.length === 0) return "";
  return `What commands changed is not seen, and it ran ${counted(writing.length, "command")} that may have: ${oneLine(writing.join("; "), 300)}`;
}

const replyWith = (diffs: { path: string; diff: string }[], remark: string): Reply => ({
  text: [...diffs.map(({ diff }) => diff.trimEnd()), remark].filter(Boolean).join("\n\n"),
  changes: { diffs, remark },
});

function diffFor({ path, before, after }: FileChange, blobs: BlobStore): string {
  const verb = before === null ? "created" : after === null ? "deleted" : "changed";
  const [old, now] = [before, after].map((hash) => (hash === null ? EMPTY : blobs.read(hash)));
  if (!old || !now) return `${path} was ${verb}, and no copy was kept.`;
  if (before === after) return `${path} had its mode changed.`;
  if (isBinary(old) || isBinary(now) || old.length + now.length === 0)
    return `${path}, a binary or empty file, was ${verb}.`;
  return diffOf(path, before === null ? undefined : old, after === null ? undefined : now);
}

async function unmergedDiffs(
  { worktrees }: SessionServices,
  agent: Agent,
  worktree: Worktree,
): Promise<{ path: string; diff: string }[]> {
  const range = ["-r", "--no-renames", worktree.base, await worktrees.commit(agent, worktree)];
  const repository = worktrees.repositoryOf(worktree);
  const paths = await repository.list(["diff-tree", "-z", "--name-only", ...range]);
  const sections = (await repository.git(["diff-tree", "--patch", "--no-prefix", ...range])).split(/^(?=diff --git )/m);
  // A file that became a link has two sections, under the same first line.
  const patches = new Map<string, string>();
  for (const section of sections) {
    const header = section.slice(0, section.indexOf("\n"));
    patches.set(header, (patches.get(header) ?? "") + (/^--- [\s\S]*/m.exec(section)?.[0] ?? ""));
  }
  const diffs = [...patches.values()];
  return paths.map((path, index) => ({ path, diff: diffs[index] || `${path} was changed.` }));
}

function checkUnclaimed({ ledger: { state } }: SessionServices, agent: Agent, changes: readonly FileChange[]): void {
  for (const holder of holdersAgainst(state, agent, true)) {
    const claimed = changes.find(({ path }) => covers(holder.runs.at(-1)?.paths ?? [], path));
    if (claimed)
      throw refusal(`Nothing was undone: ${claimed.path} is claimed by ${labelOf(holder)}. Wait for it, or stop it.`);
  }
}

/** One change a file. Throws where a later change by another overlaps. */
function reversalOf(root: string, changes: readonly FileChange[], blobs: BlobStore): FileChange[] {
  const reversal = new Map<string, FileChange>();
  const overlapping = new Set<string>();
  const bytesOf = (path: string, hash: string) => {
    const bytes = blobs.read(hash);
    if (!bytes) throw refusal(`Nothing was undone: no copy of ${path} was kept, as of none over 16 MB.`);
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
      `Nothing was undone: later changes overlap these in ${oneLine([...overlapping].join(", "), 600)}. Undo those first.`,
    );
  return [...reversal.values()];
}
