// Folds changes to files into the fleet's state: who wrote what, and each run's evidence.

import type { Batch, CommandChanges, FileChange, WorkspaceSnapshot } from "../events.ts";
import { mapIdOf } from "../maps.ts";
import { type Agent, agentOf, type FleetState, fileKey, lineageOf, type Run, runOf } from "./fleet.ts";

/** A map's list of files grows with every item, so it is not read again each time. */
const members = new WeakMap<string[], Set<string>>();

function addAll(list: string[], more: readonly string[]): string[] {
  const known = members.get(list) ?? new Set(list);
  members.set(list, known);
  for (const item of more) if (known.size < known.add(item).size) list.push(item);
  return list;
}

export function noteChanges(
  state: FleetState,
  agent: Agent,
  changes: readonly FileChange[],
  run: Run | undefined = agent.runs.at(-1),
): void {
  const above = lineageOf(state, agent.id).slice(1, -1);
  const paths = changes.map(({ path }) => path);
  noteWriter(state, agent, changes);
  for (const files of [run?.files ?? [], ...above.map((member) => runOf(member).filesBelow)]) addAll(files, paths);
}

function noteWriter(state: FleetState, { id }: Agent, changes: readonly FileChange[]): void {
  const { writers } = state;
  const gone = new Map(changes.flatMap(({ path, before, after }) => (after === null ? [[before, path]] : [])));
  for (const { path, before, after } of changes) {
    // A file that is moved takes its history along, and a new one has none.
    const source = before === null ? gone.get(after) : path;
    const last = source === undefined ? undefined : writers[fileKey(state, id, source)];
    const { earlier, base } = last?.agent === id ? last : { earlier: last?.agent, base: before };
    writers[fileKey(state, id, path)] = { agent: id, hash: after, base, earlier };
  }
}

export function noteSnapshot({ snapshots }: FleetState, snapshot: WorkspaceSnapshot): void {
  if (snapshot.seq >= (snapshots[snapshot.root]?.seq ?? 0)) snapshots[snapshot.root] = snapshot;
}

/** A change counts for the run that started the command, also if that has ended since. */
export function noteCommandChanges(
  state: FleetState,
  { jobs, changes, mayBeUsers, overwrote = [] }: CommandChanges,
): void {
  const authors = new Map(
    jobs.flatMap((id) => state.jobs[id] ?? []).map(({ agent, run }) => [agentOf(state, agent), run] as const),
  );
  for (const [agent, number] of authors) {
    const run = agent.runs[number - 1];
    if (authors.size === 1 && !mayBeUsers) noteChanges(state, agent, changes, run);
    else {
      if (!mayBeUsers) noteWriter(state, agent, changes);
      if (run)
        run.uncertainFiles = addAll(
          run.uncertainFiles ?? [],
          changes.map(({ path }) => path),
        );
    }
    for (const { path, agent: victim } of overwrote) {
      for (const each of [run, agentOf(state, victim).runs.at(-1)].filter((one) => one !== undefined)) {
        each.overwrites ??= [];
        each.overwrites.push({ path, by: agent.id, of: victim });
      }
    }
  }
}

export function noteBatch(
  state: FleetState,
  agent: Agent,
  { purpose, changes, leftOut, whyInstall, runs = [] }: Batch,
): void {
  if (purpose === "merge") {
    // What the merge changed is the evidence, whether a tool or a command made it.
    delete state.snapshots[agent.worktree?.root ?? ""];
    agent.worktree = undefined;
    Object.assign(runOf(agent), {
      isMerged: true,
      leftOut,
      whyInstall,
      files: [],
      filesBelow: [],
      uncertainFiles: undefined,
    });
    noteChanges(state, agent, changes);
    return;
  }
  const undone = new Set([agent.id, ...runs.map((each) => each.agent)]);
  const isUndone = (id: string) => undone.has(id) || undone.has(mapIdOf(id));
  for (const { path, after } of changes) {
    const key = fileKey(state, agent.id, path);
    const { agent: last, earlier } = state.writers[key] ?? {};
    const other = [last, earlier].find((id) => id !== undefined && !isUndone(id));
    if (other) state.writers[key] = { agent: other, hash: after };
    else delete state.writers[key];
  }
  const undoneRuns =
    purpose === "undo" ? agent.runs : runs.flatMap((each) => agentOf(state, each.agent).runs[each.run - 1] ?? []);
  for (const run of undoneRuns) run.isUndone = true;
  const maps = purpose === "undo" ? [agent.id] : runs.map((each) => mapIdOf(each.agent));
  for (const id of state.mapIds.filter((each) => maps.includes(each))) {
    const reason = "its changes were taken back by the user";
    Object.assign(runOf(agentOf(state, id)), {
      isUndone: true,
      reason,
      exhausted: undefined,
      outage: undefined,
    });
  }
}
