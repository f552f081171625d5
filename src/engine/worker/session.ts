// Builds the session of one attempt: the run as the starter sent it, and then all that its checkpoints hold.
import { randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { agentOf, type NewEvent, type PermissionMode, refusal } from "../../protocol/index.ts";
import { shortId } from "../../text/index.ts";
import { isBucket } from "../cluster/index.ts";
import {
  closeHostQuestions,
  objectionsToCommand,
  permissionsOf,
  type SessionSetup,
  type Worker,
} from "../fleet/index.ts";
import { Journal, Ledger } from "../journal/index.ts";
import { type Rules, stricterOf } from "../policy/index.ts";
import { type Wiring, wire } from "../session/index.ts";
import type { Environment } from "../settings/index.ts";
import { commitBase, removeFolder, unpack } from "../workspace/index.ts";
import type { Assignment } from "./assignment.ts";

const LOST_JOB = "interrupted when its worker was lost; outcome unknown";

export const rulesUnder = ({ machine, manifest }: Assignment, mode: PermissionMode): Rules =>
  stricterOf({ ...manifest.rules, mode }, { ...machine.setup.configuration.settings.permissions, mode: machine.mode });

export function openSession(assignment: Assignment, worker: Worker): Wiring {
  const folder = join(assignment.machine.folder, shortId(randomUUID()));
  Journal.create(folder, eventsOf(assignment));
  const ledger = new Ledger(folder);
  const orphans = Object.values(ledger.state.jobs).filter(({ end }) => !end);
  ledger.commit([
    ...orphans.map(({ id }): NewEvent => ({ type: "job_ended", job: id, exitCode: null, reason: LOST_JOB })),
    ...closeHostQuestions(ledger.state),
  ]);
  return wire({ ...setupOf(assignment, ledger), worker }, ledger);
}

export async function closeSession(wiring: Wiring): Promise<void> {
  await wiring.stop();
  wiring.ledger.close(refusal("The attempt is over."));
  const { folder, state } = wiring.ledger;
  // Starting a process costs a worker more than removing a journal's few files does.
  const hasFiles = Object.values(state.agents).some(({ worktree }) => worktree);
  await (hasFiles ? removeFolder(folder) : rm(folder, { recursive: true, force: true }));
}

function eventsOf({ manifest, task, log }: Assignment): NewEvent[] {
  const { sessionId, cwd, lineage, parent, base } = manifest;
  function asLocal(event: NewEvent): NewEvent {
    if (event.type !== "run_started") return event;
    const { remote: _, after: __, timeoutMs, ...spec } = event.spec;
    const left = timeoutMs && Math.max(1, timeoutMs - log.status.activeMs);
    return { ...event, spec: { ...spec, parent, isolated: base !== undefined, timeoutMs: left } };
  }
  return [
    { type: "session_started", sessionId, cwd },
    // The workflow keeps the budget.
    { type: "choices_changed", choices: { budgetTokens: null, budgetUsd: null } },
    ...lineage,
    ...[...task.history, ...task.start].map(asLocal),
    ...log.earlier.flatMap(({ events }) => events),
  ];
}

function setupOf(assignment: Assignment, ledger: Ledger): SessionSetup {
  const { machine, manifest, task, copy } = assignment;
  const { request, configuration } = machine.setup;
  const { settings: own } = configuration;
  const { inactivityTimeout, outageTimeout, worktree, ...rest } = manifest.settings;
  const settings = {
    ...own,
    ...rest,
    subagents: { ...own.subagents, enabled: false, inactivityTimeout, outageTimeout },
    permissions: rulesUnder(assignment, copy.controls?.choices.permissions ?? "ask"),
    worktree: { copy: [], setup: worktree.setup ?? own.worktree.setup },
  };
  const { item } = agentOf(ledger.state, task.agent);
  const hasTools = !ledger.contextOf(item?.map ?? task.agent).definition?.bare;
  return {
    ...machine.setup,
    request: { ...request, cwd: manifest.cwd, env: withoutClusterKeys(request.env, own.workers.store) },
    configuration: { ...configuration, settings, servers: hasTools ? configuration.servers : [] },
    instructions: manifest.instructions,
    isPortable: false,
  };
}

/** With those, a command could give the workers tasks. */
function withoutClusterKeys(env: Environment, store?: string): Environment {
  const isKey = (name: string) =>
    /^TEMPORAL_(API_KEY|TLS_CLIENT_|GRPC_META_)/.test(name) ||
    (isBucket(store) && /^AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN)$/.test(name));
  return Object.fromEntries(Object.entries(env).filter(([name]) => !isKey(name)));
}

/** Gives the agent a worktree with its files as of the last checkpoint. Returns their tree. */
export async function restoreFiles({ manifest, task, log }: Assignment, wiring: Wiring): Promise<string | undefined> {
  const { base, cwd } = manifest;
  if (!base) return undefined;
  const { workspaces, worktrees, ledger } = wiring;
  const snapshots = await workspaces.snapshots();
  for (const pack of [task.files?.pack, ...log.earlier.map((each) => each.pack)])
    if (pack) await unpack(snapshots.git, Buffer.from(pack, "base64"));
  const tree = log.status.tree ?? task.files?.tree ?? base.tree;
  const work = { base: await commitBase(snapshots, task.files?.base ?? base.tree), tree, prefix: base.prefix };
  await worktrees.restore(agentOf(ledger.state, task.agent), work, ({ root }) => ({
    moves: [{ from: cwd, to: root }],
    provided: [],
    installed: "",
    readyAt: Date.now(),
    awaitsSetup: workspaces.worktreeSettings.setup !== undefined,
  }));
  return tree;
}

/** The user wrote the command, so nothing asks. A worker's `deny` rules hold all the same. */
export function whySetupIsDenied(wiring: Wiring, agent: string): string | undefined {
  const { setup } = wiring.workspaces.worktreeSettings;
  if (!setup || !agentOf(wiring.ledger.state, agent).worktree) return undefined;
  const permissions = { ...permissionsOf(wiring, agent, true), planning: false, definitions: [] };
  const denial = objectionsToCommand(wiring, permissions, setup).find(({ type }) => type === "deny");
  return denial && `worktree.setup cannot run on its worker. ${denial.reason}`;
}
