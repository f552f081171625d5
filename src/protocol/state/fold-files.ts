// Folds changes to files into the fleet's state: who wrote what, and each run's evidence.
import type { Batch, FileChange } from "../events.ts";
import { type Agent, type FleetState, fileKey, lineageOf, runOf } from "./fleet.ts";

export function noteChanges(state: FleetState, agent: Agent, changes: readonly FileChange[]): void {
  const { writers } = state;
  const above = lineageOf(state, agent.id).slice(1, -1);
  const lists = [runOf(agent).files, ...above.map((member) => runOf(member).filesBelow)];
  for (const { path, before, after } of changes) {
    // A file that is moved takes its history along, and a new one has none.
    const source = before === null ? changes.find((other) => other.before === after)?.path : path;
    const last = source === undefined ? undefined : writers[fileKey(state, agent.id, source)];
    const earlier = last?.agent === agent.id ? last.earlier : last?.agent;
    writers[fileKey(state, agent.id, path)] = { agent: agent.id, hash: after, earlier };
    for (const files of lists) if (!files.includes(path)) files.push(path);
  }
}

export function noteBatch(state: FleetState, agent: Agent, { purpose, changes, leftOut, whyInstall }: Batch): void {
  if (purpose === "undo") {
    for (const { path, after } of changes) {
      const key = fileKey(state, agent.id, path);
      const last = state.writers[key];
      const other = last?.agent === agent.id ? last.earlier : last?.agent;
      if (other) state.writers[key] = { agent: other, hash: after };
      else delete state.writers[key];
    }
    for (const run of agent.runs) run.isUndone = true;
    return;
  }
  // What the merge changed is the evidence, whether a tool or a command made it.
  agent.worktree = undefined;
  Object.assign(runOf(agent), { isMerged: true, leftOut, whyInstall, files: [], filesBelow: [] });
  noteChanges(state, agent, changes);
}
