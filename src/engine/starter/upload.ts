// Puts into the store all that workers need for a list of runs, so that they can go on without the starter.

import { relative } from "node:path";
import {
  type Agent,
  agentOf,
  FlotillaError,
  isLive,
  type NewEvent,
  refusal,
  rootOf,
  runOf,
  type WorkflowBase,
} from "../../protocol/index.ts";
import { formatCount } from "../../text/index.ts";
import { isIn } from "../../util/index.ts";
import { type Manifest, RUNS_PER_PAGE, type Task, WorkflowStore, withRetries } from "../cluster/index.ts";
import { type ItemStart, limitsIn, type SessionServices } from "../fleet/index.ts";
import type { RunContext } from "../loop/index.ts";
import { ruleForCopy, workflowShare } from "../policy/index.ts";
import { commitBase, packOf, sizeOfTree } from "../workspace/index.ts";
import type { Cluster } from "./cluster.ts";
import { historyOf, lineageEvents } from "./history.ts";

const MAX_WORKSPACE_MB = 500;

/** The parent's present files, less ignored and denied ones. Rejects if they are not to be sent. */
export async function snapshotToSend(
  { ledger, workspaces }: SessionServices,
  parent: string,
): Promise<Omit<WorkflowBase, "commit">> {
  const root = rootOf(ledger.state, parent);
  const snapshots = await workspaces.snapshots();
  const scanner = await snapshots.scannerOf(root);
  if (isIn(scanner.top, workspaces.pathsOf().resolve("~").real))
    throw refusal(
      `${scanner.top} holds your whole home folder, which is not sent to workers. Start in a project's own folder.`,
    );
  const tree = await scanner.take();
  const megabytes = (await sizeOfTree(snapshots.git, tree)) / 2 ** 20;
  if (megabytes > MAX_WORKSPACE_MB)
    throw refusal(
      `The workspace has ${formatCount(megabytes)} MB of files, and workers take at most ${MAX_WORKSPACE_MB} MB. Nothing was uploaded. Have git ignore what agents do not need, or deny reading it.`,
    );
  return { tree, prefix: relative(scanner.top, root) };
}

/** `run` is that of the map, or of the one agent. Until this has committed, no worker knows of anything. */
export async function openWorkflow(
  services: SessionServices,
  cluster: Cluster,
  run: RunContext,
  items: Iterable<ItemStart>,
): Promise<void> {
  const { agent: owner, state, record, signal } = run;
  const id = `flotilla-${state.sessionId}-${owner.ref}-${(owner.workflowCount ?? 0) + 1}`;
  const plain = await cluster.store();
  const store = new WorkflowStore(withRetries(plain, signal, cluster.warn), id);
  try {
    // A crash may have left the start of it.
    await store.remove();
    const parent = owner.map ? owner.id : (record.parent ?? state.mainId);
    const base = (owner.map?.spec ?? record).isolated ? await uploadWorkspace(services, store, parent) : undefined;
    const { total, live } = await uploadTasks(services, store, items, base);
    await store.writeManifest(await manifestOf(services, run, parent, base));
    // One of its items has been stopped meanwhile, so the map makes a new list.
    if (!live.every(isLive)) return await store.remove();
    const share = workflowShare(state, limitsIn(services).budget, owner);
    const workflow = { id, run: record.number, total, next: 0, base, share, usageBefore: owner.usage };
    run.commit([{ type: "workflow_opened", agent: owner.id, workflow }, ...live.map(takingUp)]);
  } catch (error) {
    await plain.remove(id).catch(() => {});
    throw error;
  }
}

async function uploadWorkspace(services: SessionServices, store: WorkflowStore, parent: string): Promise<WorkflowBase> {
  const { tree, prefix } = await snapshotToSend(services, parent);
  const snapshots = await services.workspaces.snapshots();
  await store.writeWorkspace(await packOf(snapshots.git, [tree]));
  return { tree, prefix, commit: await commitBase(snapshots, tree) };
}

const takingUp = (agent: Agent, position: number): NewEvent => ({
  type: "remote_changed",
  agent: agent.id,
  remote: { run: runOf(agent).number, position, checkpoints: 0 },
});

/** `live` are those whose run has started here already. They come first. */
async function uploadTasks(
  services: SessionServices,
  store: WorkflowStore,
  items: Iterable<ItemStart>,
  base?: WorkflowBase,
) {
  const { agents } = services.ledger.state;
  const live: Agent[] = [];
  const page: Task[] = [];
  let total = 0;
  for (const { id, events: start } of items) {
    const known = agents[id];
    // It has been stopped meanwhile, and has left the state.
    if (start.length === 0 && !known) continue;
    const failure: NewEvent[] = [];
    function failAlone(error: unknown): undefined {
      if (start.length === 0 || !(error instanceof FlotillaError)) throw error;
      failure.push({ type: "run_ended", agent: id, status: "failed", reason: error.message, result: null });
    }
    const files = known && base && (await unmergedFilesOf(services, known, base).catch(failAlone));
    page.push({
      agent: id,
      ref: agentOf(services.ledger.state, id).ref,
      history: known ? historyOf(services, known) : [],
      start: [...start, ...failure],
      files,
    });
    if (known && start.length === 0) live.push(known);
    if (++total % RUNS_PER_PAGE === 0) await store.writeTasks(total - 1, page.splice(0));
  }
  if (page.length > 0) await store.writeTasks(total - 1, page);
  return { total, live };
}

async function unmergedFilesOf(
  { worktrees, workspaces }: SessionServices,
  agent: Agent,
  base: WorkflowBase,
): Promise<Task["files"]> {
  const trees = await worktrees.treesToSend(agent);
  if (!trees) return undefined;
  const pack = await packOf((await workspaces.snapshots()).git, [trees.base, trees.tree], base.tree);
  return { ...trees, pack: pack.toString("base64") };
}

async function manifestOf(
  services: SessionServices,
  { state, record }: RunContext,
  parent: string,
  base?: WorkflowBase,
): Promise<Manifest> {
  const { workspaces, setup } = services;
  const { agents, effort, imports, hooks, worktree, subagents, permissions } = setup.configuration.settings;
  const { inactivityTimeout, outageTimeout } = subagents;
  const cwd = rootOf(state, parent);
  const folders = { workspace: state.cwd, userHome: workspaces.pathsOf().resolve("~").real };
  const portable = (rule: string) => ruleForCopy(rule, folders);
  const objectFormat = base ? (await workspaces.snapshots()).borrowed.objectFormat : "";
  return {
    sessionId: state.sessionId,
    cwd,
    model: record.model,
    lineage: lineageEvents(services, agentOf(state, parent)),
    parent,
    instructions: services.agents.instructions,
    skills: base ? setup.skills.all.filter(({ isForModel, file }) => isForModel && workspaces.mayRead(file)) : [],
    hooks: base ? hooks : [],
    rules: {
      allow: workspaces.allowRules().map(portable),
      importedAllow: permissions.importedAllow.map(portable),
      ask: [...new Set([...permissions.ask, ...permissions.ask.map(portable)])],
      deny: [...new Set([...permissions.deny, ...permissions.deny.map(portable)])],
      sandbox: permissions.sandbox,
    },
    settings: { agents, effort: state.choices.effort ?? effort, imports, worktree, inactivityTimeout, outageTimeout },
    base: base && { tree: base.tree, prefix: base.prefix, objectFormat },
  };
}
