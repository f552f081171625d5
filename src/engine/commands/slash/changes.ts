// Commands that show what agents have changed, and take it back.

import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { namesOf } from "../../../display/index.ts";
import {
  type Agent,
  agentOf,
  type FileChange,
  FlotillaError,
  findAgentOrItem,
  isLive,
  labelOf,
  liveAgents,
  liveSubagents,
  MAIN_REF,
  mainOf,
  misuse,
  type Reply,
  refusal,
  runOf,
  type Worktree,
} from "../../../protocol/index.ts";
import { counted, firstFew, oneLine, shortId } from "../../../text/index.ts";
import { keywordIn } from "../../../util/index.ts";
import {
  type ChangeLog,
  changesIn,
  changesOfAgent,
  changesSince,
  isCopied,
  type LogEntry,
  namesIn,
  readChangeLog,
  rewindEvents,
  type Selection,
  takeBack,
  turnsOf,
} from "../../changes/index.ts";
import type { SessionServices } from "../../fleet/index.ts";
import { noteTo } from "../../journal/index.ts";
import { covers, holdersAgainst } from "../../policy/index.ts";
import { type BlobStore, checkWorkspace, diffOf, isBinary } from "../../workspace/index.ts";
import type { Handlers } from "../context.ts";
import { rewindMenu, typedOut } from "./rewind-menu.ts";

const COLLECTION_MS = 30_000;
const MAX_FILES_SHOWN = 100;

const EMPTY = Buffer.alloc(0);

const FILES_STAYED =
  "The user took back later turns of this conversation, but not their changes to files. Read a file again before you rely on it.";

type Name = "agents diff" | "agents undo" | "diff" | "rewind";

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

  async rewind(services, which?: string, what?: string) {
    const { ledger, workspaces } = services;
    const { state } = ledger;
    const turns = turnsOf(ledger);
    if (turns.length === 0) throw refusal("There is no turn to take back.");
    const menu = rewindMenu(turns, which, what);
    if (menu) return menu;
    const [count = "", scope] = typedOut(turns, which, what);
    if (!/^[1-9]\d*$/.test(count) || (scope && !keywordIn(["chat"], scope)))
      throw misuse("Usage: /rewind [n] [chat], where n is a number of turns.");
    const turn = turns[Number(count) - 1];
    if (!turn) throw refusal(`This conversation has only ${counted(turns.length, "turn")}. /rewind lists them.`);
    const check = () => {
      const live = liveAgents(state).filter(({ item }) => !item);
      if (live.length > 0)
        throw refusal(
          `A rewind needs the work to have ended, and ${namesOf(live)} has not. Wait, or end it with /stop.`,
        );
      if (turnsOf(ledger)[0]?.seq !== turns[0]?.seq) throw refusal("A new message has come meanwhile. Try again.");
    };
    check();
    await untilCollected(services);
    const events = () => rewindEvents(ledger, { toSeq: turn.seq, turns: Number(count) });
    const rewound = `Rewound to before "${oneLine(turn.text, 60)}".`;
    if (scope) {
      ledger.commit([...events(), noteTo(state.mainId, FILES_STAYED)]);
      return { text: `${rewound} The files stay as they are.`, draft: turn.text };
    }
    checkWorkspace(state.cwd);
    const selection = changesSince(await logOf(services), state.cwd, turn.seq);
    const changes = changesIn(selection.certain);
    const runs = [
      ...new Map(
        selection.certain.flatMap(({ authors }) => authors).map((each) => [`${each.agent} ${each.run}`, each]),
      ).values(),
    ];
    const undoing = {
      purpose: "rewind",
      root: state.cwd,
      agent: state.mainId,
      fromSeq: turn.seq,
      runs,
      events: events(),
      check,
    } as const;
    const remark = await explaining(
      `Nothing was rewound; /rewind ${count} chat leaves the files alone.`,
      takeBack(ledger, workspaces, selection, undoing),
    );
    const copied =
      isCopied(ledger, turn) && "What was changed before the fork stays: rewind the original session for that.";
    const nothing = !copied && selection.gaps.length === 0 && "No file had to be restored.";
    const restored = changes.length > 0 ? `Restored ${namesIn(changes)}.` : nothing;
    return {
      text: [rewound, restored, remark, copied, ...caveatsOf(services, selection, true)].filter(Boolean).join(" "),
      draft: turn.text,
    };
  },
};

/** What running jobs have changed so far is in it. */
async function logOf({ ledger, workspaces }: SessionServices): Promise<ChangeLog> {
  await workspaces.watcher.catchUp();
  return readChangeLog(ledger.folder);
}

async function lookUp(services: SessionServices, id: string) {
  const { state } = services.ledger;
  const isMain = id.toLowerCase() === MAIN_REF;
  const agent = isMain ? mainOf(state) : findAgentOrItem(state, id);
  if (agent.runs[0]?.session)
    throw refusal(`${labelOf(agent)} is a session of its own. Ask there: flotilla attach ${shortId(agent.id)}`);
  const selection = changesOfAgent(await logOf(services), agent.id, isMain);
  return { agent, selection, who: isMain ? "the main agent's last turn" : labelOf(agent) };
}

const explaining = (outcome: string, work: Promise<string>): Promise<string> =>
  work.catch((error: unknown) => {
    throw error instanceof FlotillaError && error.code === "refused" ? refusal(`${error.message} ${outcome}`) : error;
  });

/** What the changes that are shown, or taken back, are not sure to cover. */
function caveatsOf({ ledger: { state } }: SessionServices, { uncertain, gaps }: Selection, areLeft = false): string[] {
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

function showChanges(
  { workspaces }: SessionServices,
  changes: readonly FileChange[],
  remarks: readonly unknown[],
): Reply {
  const diffs = changes
    .slice(0, MAX_FILES_SHOWN)
    .map((change) => ({ path: change.path, diff: diffFor(change, workspaces.blobs) }));
  const rest = changes.slice(MAX_FILES_SHOWN);
  const more = rest.length > 0 && `${counted(rest.length, "more change")} are not shown: ${namesIn(rest)}.`;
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

/** Items that had finished before their remote map was stopped are still merged, which must not come after an undo. */
async function untilCollected({ ledger: { state, waiters } }: SessionServices): Promise<void> {
  const stopped = () =>
    state.workflowOwnerIds.map((id) => agentOf(state, id)).filter((each) => each.map && !isLive(each));
  const deadline = Date.now() + COLLECTION_MS;
  if (await waiters.until(() => stopped().length === 0, new AbortController().signal, { deadline })) return;
  throw refusal(`The work of ${namesOf(stopped())} is still being collected from the workers' store. Try again later.`);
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
