// Stands between a call and its effects: rules, claims, and the user's approval.

import {
  type Agent,
  agentOf,
  type FileChange,
  type FleetState,
  lineageOf,
  type Run,
  refusal,
} from "../../protocol/index.ts";
import type { ResolvedPath } from "../../util/index.ts";
import type { Action, Authorization, CallSite, Host, Services } from "../loop/index.ts";
import {
  boundsOf,
  type Effects,
  isBoundToFail,
  judgeWrite,
  type Objection,
  objectionsTo,
  type Permissions,
  READING,
  redirectTargets,
  type SandboxPolicy,
  sandboxPolicyOf,
  throwIfDenied,
} from "../policy/index.ts";
import { seekApproval } from "./approval.ts";
import { guardGit } from "./git-guard.ts";
import type { Surroundings } from "./services.ts";

/** A check is the parent's command, run in the agent's workspace, so the agent's own definition does not bind it. */
function permissionsOf(around: Surroundings, id: string, isCheck = false): Permissions {
  const lineage = lineageOf(around.ledger.state, id);
  const definitions = lineage.slice(isCheck ? 1 : 0).map((agent) => around.definitionOf(agent));
  const session = around.permissions(id);
  return {
    ...session,
    definitions,
    planning: session.planning || definitions.some(({ readOnly }) => readOnly),
    approved: lineage.flatMap(({ runs }) => (runs.at(-1)?.approved && runs.at(-1)?.paths) || []),
  };
}

/** For what a call comes upon as it runs, when it is too late to ask. */
export function lookoutFor(around: Surroundings, id: string, tool: string): Pick<Services, "mayRead" | "mayReach"> {
  let permissions: Permissions | undefined;
  const judge = (name: string, effects: Partial<Effects>) => {
    permissions ??= permissionsOf(around, id);
    return objectionsTo(permissions, name, { ...effects, repeatable: true });
  };
  return {
    mayRead: (place) =>
      [tool, READING].every((name) => !judge(name, { reads: [place] }).some(({ type }) => type === "deny")),
    mayReach: (host) => judge(tool, { host }).length === 0,
  };
}

export function checkClaims(state: FleetState, writer: Agent, changes: readonly FileChange[]): void {
  for (const { path } of changes) {
    const verdict = judgeWrite(state, writer, path);
    if (verdict.type === "refuse") throw refusal(verdict.reason);
    if (verdict.type === "wait") throw refusal(`${path} has just come under ${verdict.waiting.text}. Try again.`);
  }
}

/** Rules and claims may change during any wait, so everything is judged again after one. */
export async function authorize(
  around: Surroundings,
  host: Host,
  site: CallSite,
  action: Action,
): Promise<Authorization> {
  const { effects, check } = action;
  const { command, unsandboxed } = effects;
  const guard = command === undefined ? [] : await guardGit(around, host.id, command);
  const granted = new Set<string>();
  const judge = (permissions: Permissions) => [
    ...objectionsTo(permissions, site.tool, effects),
    ...(check ? objectionsToCheck(permissions, check) : []),
    ...guard,
  ];
  const objections = () =>
    judge(permissionsOf(around, host.id)).filter(({ type, reason }) => type === "deny" || !granted.has(reason));
  const isForSandbox = () =>
    (command ?? check) !== undefined && !unsandboxed && sandboxSettles(permissionsOf(around, host.id), judge);
  const sandboxWorks = isForSandbox() && (await around.sandboxWorks());
  for (;;) {
    const open = objections();
    throwIfDenied(open);
    const claimWait = waitForClaims(around, host, effects);
    if (claimWait) {
      await claimWait;
      continue;
    }
    if (open.length === 0) return { approved: granted.size > 0 };
    if (sandboxWorks && isForSandbox()) {
      // A check is confined when its turn comes.
      if (command === undefined) return { approved: false };
      const sandboxPolicy = confine(around, host.id, command);
      if (sandboxPolicy) return { approved: false, sandboxPolicy };
    }
    if (await seekApproval(around, host, site, action, objections)) for (const { reason } of open) granted.add(reason);
  }
}

/** Whether there is something to ask, and in the sandbox nothing. */
const sandboxSettles = (permissions: Permissions, judge: (permissions: Permissions) => Objection[]): boolean =>
  permissions.hasSandbox &&
  permissions.mode === "auto" &&
  judge(permissions).length > 0 &&
  judge({ ...permissions, sandboxed: true }).length === 0;

/** Undefined if the command could not succeed there. */
function confine(around: Surroundings, id: string, command: string): SandboxPolicy | undefined {
  const permissions = permissionsOf(around, id);
  const sandboxPolicy = sandboxPolicyOf(permissions, boundsOf(around.ledger.state, id));
  return isBoundToFail(sandboxPolicy, permissions.disk, command) ? undefined : sandboxPolicy;
}

const SHELL = "run_command";

const objectionsToCheck = (permissions: Permissions, command: string): Objection[] =>
  objectionsTo(permissions, SHELL, { command, repeatable: true });

/** Throws unless the agent's check may run now, perhaps confined. It asks only if nobody was asked when the agent was delegated. */
export async function authorizeCheck(
  around: Surroundings,
  host: Host,
  call: string,
  { command, isApproved }: NonNullable<Run["check"]>,
): Promise<SandboxPolicy | undefined> {
  const guard = await guardGit(around, host.id, command);
  const judge = (permissions: Permissions) => [
    ...objectionsToCheck(permissions, command).filter(({ type }) => type === "deny" || !isApproved),
    ...guard,
  ];
  const objections = () => judge(permissionsOf(around, host.id, true));
  const isForSandbox = () => sandboxSettles(permissionsOf(around, host.id, true), judge);
  // The rules may change while the sandbox is tried.
  const sandboxPolicy =
    isForSandbox() && (await around.sandboxWorks()) && isForSandbox() && confine(around, host.id, command);
  if (sandboxPolicy) return sandboxPolicy;
  const action = { label: command, preview: () => command };
  for (
    let isGranted = false;
    ;
    isGranted = await seekApproval(around, host, { call, tool: SHELL }, action, objections)
  ) {
    throwIfDenied(objections());
    if (isGranted || objections().length === 0) return undefined;
  }
}

/** Throws unless the parent could run the command itself, with or without asking. */
export function vetCheck(around: Surroundings, parent: Agent, command: string): void {
  if (!around.configFor(parent).tools.some(({ runsCommands }) => runsCommands))
    throw refusal("A check is a command, and there is no shell here.");
  throwIfDenied(objectionsToCheck(permissionsOf(around, parent.id), command));
}

/** Undefined if every path is free. */
function waitForClaims(
  around: Surroundings,
  host: Host,
  { writes = [], command }: Effects,
): Promise<unknown> | undefined {
  const { ledger, signal } = host;
  const redirected =
    command === undefined
      ? []
      : redirectTargets(around.permissions(host.id).disk, command).filter(({ outside }) => !outside);
  const judge = ({ name }: ResolvedPath) => judgeWrite(ledger.state, agentOf(ledger.state, host.id), name);
  const verdicts = [...writes, ...redirected].map((place) => ({ place, verdict: judge(place) }));
  for (const { verdict } of verdicts) if (verdict.type === "refuse") throw refusal(verdict.reason);
  for (const { place, verdict } of verdicts) {
    if (verdict.type !== "wait") continue;
    const hasChanged = () => JSON.stringify(judge(place)) !== JSON.stringify(verdict);
    return host.wait(verdict.waiting, () => ledger.until(hasChanged, signal));
  }
  return undefined;
}
