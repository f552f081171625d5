// The kinds of work that the soak takes turns with: how each is started, continued, checked and taken back.
import type { NewEvent } from "../../src/protocol/index.ts";
import { checkItems, checkOutputIsWhole, checkResults, type World } from "./checks.ts";
import { ITEMS, ITEMS_FILE, OUTPUT, PROMPT, STEPS } from "./work.ts";

export interface Job {
  name: string;
  /** The sub-agents or items that it runs. */
  agents: string[];
  start: string[];
  goOn: string[];
  /** The command that takes its changes back. */
  takeBack: string;
  /** Those of `MOMENTS` that a kill is aimed at. */
  moments: string[];
  /** Until then, a kill means that it has to be started again. */
  isStored(events: NewEvent[]): boolean;
  /** Whether an exit with 0 was the last. */
  isDone(events: NewEvent[]): boolean;
  checkAfterKill?(world: World): void;
  check(world: World, events: NewEvent[]): void;
}

const ALWAYS = [
  ...["start-up", "recovery", "request", "call start", "command start", "command"],
  ...["snapshot", "changes found", "file change", "result"],
];
const IN_WORKTREES = ["worktree", "merge", "after a merge"];
const OF_A_MAP = ["item start", "check", "row", "output draft", "output"];

const fleet: Job = {
  name: "fleet",
  agents: Object.keys(STEPS),
  start: ["-p", PROMPT],
  goOn: ["-c", "-p"],
  takeBack: "/rewind 1",
  moments: [...ALWAYS, ...IN_WORKTREES],
  isStored: (events) => JSON.stringify(events).includes(PROMPT),
  isDone: () => true,
  check: checkResults,
};

const map = (name: string, flags: string[], moments: string[]): Job => ({
  name,
  agents: ITEMS,
  // With `--first`, rows are also written while some are pending.
  start: [
    ...["map", "--items", ITEMS_FILE, "--out", OUTPUT, "--first", "3", ...flags],
    ...["--check", "sleep 0.05; test ! -e {{item}}/old.txt", "@@{{item}} go"],
  ],
  goOn: ["map", "-c"],
  takeBack: "/agents undo m1",
  moments: [...ALWAYS, ...OF_A_MAP, ...moments],
  isStored: (events) => events.some(({ type }) => type === "map_created"),
  isDone: (events) => events.filter(({ type }) => type === "item_ended").length >= ITEMS.length,
  checkAfterKill: checkOutputIsWhole,
  check: checkItems,
});

export const JOBS = [map("map", [], []), fleet, map("map in worktrees", ["--isolation", "worktree"], IN_WORKTREES)];
