// Commands that show what agents have changed, and undo one agent's changes.

import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { namesOf } from "../../../display/index.ts";
import {
  type Agent,
  type FileChange,
  findAgentOrItem,
  isLive,
  labelOf,
  liveSubagents,
  MAIN_REF,
  mainOf,
  type Reply,
  refusal,
  runOf,
  type Worktree,
} from "../../../protocol/index.ts";
import { counted, firstFew, oneLine, shortId } from "../../../text/index.ts";
import { changesIn, changesOfAgent, changesSince, namesIn, takeBack } from "../../changes/index.ts";
import type { SessionServices } from "../../fleet/index.ts";
import { covers, holdersAgainst } from "../../policy/index.ts";
import { type BlobStore, checkWorkspace, diffOf, isBinary } from "../../workspace/index.ts";
import type { Handlers } from "../context.ts";
import { caveatsOf, explaining, logOf, untilCollected } from "./change-log.ts";

const MAX_FILES_SHOWN = 100;

const EMPTY = Buffer.alloc(0);

type Name = "agents diff" | "agents undo" | "diff";

export const changeCommands: Handlers<Name> = {
  async "agents diff"(services, id) {
    const { agent, selection, who } = await lookUp(services, id);
    const { worktree } = agent;
    const unmergedItems = Object.values(services.ledger.state.agents).filter(
      (each) => each.worktree && each.item?.map === agent.id,
    );
    const unmerged = worktree && existsSync(worktree.root) ? await unmergedChanges(services, worktree) : [];
    const changes = [
      ...changesIn([...selection.certain, ...selection.uncertain].sort((a, b) => a.seq - b.seq)),
      ...unmerged,
    ];
    const away = describeAway(agent);
    const nothing = selection.wasUndone ? `The changes of ${who} have been undone.` : `No file was changed by ${who}.`;
    return showChanges(services, changes, [
      away || (changes.length === 0 && (selection.gaps.length > 0 ? `No change by ${who} was seen.` : nothing)),
      worktree && `Its latest work is not merged, and is only in ${worktree.root}.`,
      unmergedItems.length > 0 && `The work of ${namesOf(unmergedItems)} is not merged: /agents diff <id> shows it.`,
      ...caveatsOf(services, selection),
    ]);
  },

  async diff(services) {
    const selection = changesSince(await logOf(services), services.ledger.state.cwd, 0);
    const changes = changesIn([...selection.certain, ...selection.uncertain].sort((a, b) => a.seq - b.seq));
    const unmerged = Object.values(services.ledger.state.agents).filter(({ worktree }) => worktree);
    const away = liveSubagents(services.ledger.state).filter((agent) => !agent.item && runOf(agent).remote);
    return showChanges(services, changes, [
      changes.length === 0 && (selection.gaps.length > 0 ? "No change was seen." : "This session has changed no file."),
      away.length > 0 && `What ${namesOf(away)} may have changed on workers is not here yet.`,
      unmerged.length > 0 && `The work of ${namesOf(unmerged)} is not merged: /agents diff <id> shows it.`,
      ...caveatsOf(services, selection),
    ]);
  },

  async "agents undo"(services, id) {
    const { ledger, workspaces } = services;
    await untilCollected(services);
    const { agent, selection, who } = await lookUp(services, id);
    const changes = changesIn(selection.certain);
    const caveats = caveatsOf(services, selection, true);
    const isShared = selection.uncertain.some(({ mayBeUsers }) => !mayBeUsers);
    if (changes.length === 0 && !isShared) {
      if (isLive(agent) && runOf(agent).remote)
        throw refusal(
          `There is nothing of ${who} to undo yet: its changes are not here. /agents stop ${agent.ref} keeps them from being merged.`,
        );
      const unmerged = agent.worktree
        ? "its worktree was never merged"
        : caveats.length > 0
          ? "no change is known to be its own"
          : "it changed no file";
      const why = selection.wasUndone ? "its changes have been undone already" : unmerged;
      throw refusal([`There is nothing of ${who} to undo: ${why}.`, ...caveats].join(" "));
    }
    checkWorkspace(ledger.state.cwd);
    const root = (selection.certain.at(-1) ?? selection.uncertain.at(-1))?.root ?? "";
    if (!existsSync(root))
      throw refusal(`${who} worked in its parent's worktree, which has been merged. Undo the parent.`);
    const check = () => {
      if (isLive(agent)) throw refusal(`Stop ${who} first, or wait for it: it is still at work.`);
      checkUnclaimed(services, agent, changes);
    };
    const remark = await explaining(
      "Nothing was undone.",
      takeBack(ledger, workspaces, selection, { purpose: "undo", root, agent: agent.id, check }),
    );
    const done =
      changes.length > 0
        ? `Undid the changes of ${who} to ${namesIn(changes)}.`
        : `No change is known to be that of ${who} alone.`;
    return [done, remark, ...caveats].filter(Boolean).join(" ");
  },
};

async function lookUp(services: SessionServices, id: string) {
  const { state } = services.ledger;
  const isMain = id.toLowerCase() === MAIN_REF;
  const agent = isMain ? mainOf(state) : findAgentOrItem(state, id);
  if (agent.runs[0]?.session)
    throw refusal(`${labelOf(agent)} is a session of its own. Ask there: flotilla attach ${shortId(agent.id)}`);
  const selection = changesOfAgent(await logOf(services), agent.id, isMain);
  return { agent, selection, who: isMain ? "the main agent's last turn" : labelOf(agent) };
}

function showChanges(
  { workspaces }: SessionServices,
  changes: readonly FileChange[],
  remarks: readonly unknown[],
): Reply {
  const diffs = changes
    .slice(0, MAX_FILES_SHOWN)
    .map((change) => ({ path: change.path, diff: diffFor(change, workspaces.blobs) }));
  const rest = changes.slice(MAX_FILES_SHOWN);
  const more = rest.length > 0 && `Not shown: ${counted(rest.length, "more change")}, to ${namesIn(rest)}.`;
  const remark = [more, ...remarks].filter(Boolean).join(" ");
  return {
    text: [...diffs.map(({ diff }) => diff.trimEnd()), remark].filter(Boolean).join("\n\n"),
    changes: { diffs, remark },
  };
}

function diffFor({ path, before, after }: FileChange, blobs: BlobStore): string {
  const verb = before === null ? "created" : after === null ? "deleted" : "changed";
  const [old, now] = [before, after].map((hash) => (hash === null ? EMPTY : blobs.read(hash)));
  if (!old || !now) return `${path} was ${verb}, and no copy was kept.`;
  if (before === after) return `${path} had its mode changed.`;
  if (isBinary(old) || isBinary(now) || old.length + now.length === 0)
    return `${path}, a binary or empty file, was ${verb}.`;
  return diffOf(path, before === null ? undefined : old, after === null ? undefined : now);
}

/** Of a live remote agent or map, whose files are with its workers. */
function describeAway(agent: Agent): string | undefined {
  if (!isLive(agent) || !runOf(agent).remote) return undefined;
  if (agent.map) return `The changes of an item of ${agent.ref} come here from its worker when the item ends.`;
  const { files } = runOf(agent);
  const soFar = files.length > 0 ? ` So far it has changed ${oneLine(firstFew(files, 10), 1000)}.` : "";
  return `The changes of ${agent.ref} come here from its worker when it ends.${soFar}`;
}

async function unmergedChanges({ workspaces, worktrees }: SessionServices, worktree: Worktree): Promise<FileChange[]> {
  const store = await workspaces.snapshots();
  const changes = await store.asFileChanges(
    await store.differences(worktree.base, await worktrees.treeOf(worktree)),
    workspaces.blobs,
  );
  return changes.map((change) => ({ ...change, path: relative(worktree.root, join(worktree.path, change.path)) }));
}

function checkUnclaimed({ ledger: { state } }: SessionServices, agent: Agent, changes: readonly FileChange[]): void {
  for (const holder of holdersAgainst(state, agent, true)) {
    const claimed = changes.find(({ path }) => covers(holder.runs.at(-1)?.paths ?? [], path));
    if (claimed) throw refusal(`${claimed.path} is claimed by ${labelOf(holder)}. Wait for it, or stop it.`);
  }
}
