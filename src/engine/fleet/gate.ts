// Stands between a call and its effects: rules, claims, and the user's approval.

import { type Agent, type HookVerdict, lineageOf, type Run, refusal, rootOf } from "../../protocol/index.ts";
import { oneLine } from "../../text/index.ts";
import type { ResolvedPath } from "../../util/index.ts";
import type { Action, Authorization, CallSite, RunContext } from "../loop/index.ts";
import {
  boundsOf,
  type Effects,
  isBoundToFail,
  judgeWrite,
  type Objection,
  objectionsTo,
  type Permissions,
  redirectTargets,
  type SandboxPolicy,
  sandboxPolicyOf,
  throwIfDenied,
} from "../policy/index.ts";
import { checkWorkspace } from "../workspace/index.ts";
import { guardGit } from "./git-guard.ts";
import { hostGateFor } from "./host-approvals.ts";
import { type Proposal, seekApproval } from "./questions.ts";
import type { SessionServices } from "./services.ts";

/** A check is the parent's command, run in the agent's workspace, so the agent's own definition does not bind it. */
export function permissionsOf(services: SessionServices, id: string, isCheck = false): Permissions {
  const lineage = lineageOf(services.ledger.state, id).filter(({ map }) => !map);
  const definitions = lineage.slice(isCheck ? 1 : 0).map((agent) => services.agents.definitionOf(agent));
  const session = services.workspaces.permissions(id);
  return {
    ...session,
    definitions,
    planning: session.planning || definitions.some(({ readOnly }) => readOnly),
    approved: lineage.flatMap(({ runs }) => (runs.at(-1)?.approved && runs.at(-1)?.paths) || []),
  };
}

/** Rules and claims may change during any wait, so everything is judged again after one. */
export async function authorize(
  services: SessionServices,
  run: RunContext,
  site: CallSite,
  action: Action,
  verdict: HookVerdict = {},
): Promise<Authorization> {
  const { effects, check } = action;
  const { command, unsandboxed, background } = effects;
  const paths = [...(effects.reads ?? []), ...(effects.writes ?? [])];
  if (command !== undefined || paths.some(({ outside }) => !outside)) checkWorkspace(rootOf(run.state, run.id));
  const guard = command === undefined ? [] : await guardGit(services, run.id, command);
  const granted = new Set<string>();
  const judge = (permissions: Permissions) => [
    ...objectionsTo(permissions, site.tool, effects),
    ...(check ? objectionsToCommand(services, permissions, check) : []),
    ...guard,
    ...(verdict.decision === "ask" ? [askedByHook(verdict)] : []),
  ];
  const objections = () =>
    judge(permissionsOf(services, run.id)).filter(({ type, reason }) => type === "deny" || !granted.has(reason));
  const isForSandbox = () =>
    (command ?? check) !== undefined && !unsandboxed && sandboxSettles(permissionsOf(services, run.id), judge);
  const sandboxWorks = isForSandbox() && !(await services.workspaces.sandbox.whyUnavailable());
  for (;;) {
    const open = objections();
    throwIfDenied(open);
    const claimWait = waitForClaims(services, run, effects);
    if (claimWait) {
      await claimWait;
      continue;
    }
    if (open.length === 0) return { approved: granted.size > 0 };
    if (sandboxWorks && isForSandbox()) {
      // A check is confined when its turn comes.
      if (command === undefined) return { approved: false };
      const sandboxPolicy = confine(services, run, command, background);
      if (sandboxPolicy) return { approved: false, sandboxPolicy };
    }
    // A hook answers only what a rule could have settled.
    if (verdict.decision === "allow" && !unsandboxed && open.every((each) => each.type === "ask" && each.grant))
      return { approved: false };
    const leaving =
      (command ?? check) === undefined ? {} : onLeavingSandbox(permissionsOf(services, run.id), judge, unsandboxed);
    const proposal = { ...action, ...leaving };
    if (await seekApproval(services, run, site, proposal, objections))
      for (const { reason } of open) granted.add(reason);
  }
}

const askedByHook = ({ reason }: HookVerdict): Objection => ({
  type: "ask",
  reason: `a hook says to ask${reason ? ` (${oneLine(reason, 300)})` : ""}`,
});

/** Whether there is something to ask, and in the sandbox nothing. */
function sandboxSettles(permissions: Permissions, judge: (permissions: Permissions) => Objection[]): boolean {
  const { hasSandbox, mode, allowInSandbox: allow } = permissions;
  if (!hasSandbox || (mode !== "auto" && !allow) || judge(permissions).length === 0) return false;
  return (
    (mode === "auto" && judge({ ...permissions, sandboxed: true }).length === 0) ||
    (allow !== undefined && judge({ ...permissions, allow }).length === 0)
  );
}

/** An approved command runs outside the sandbox. The question says so, and why the sandbox did not take it. */
function onLeavingSandbox(
  permissions: Permissions,
  judge: (permissions: Permissions) => Objection[],
  isRequested = false,
): Pick<Proposal, "consequence" | "reasons"> {
  if (!permissions.hasSandbox) return {};
  const consequence = "The command would run outside the sandbox, with the network and all of your files.";
  if (permissions.mode !== "auto") return { consequence };
  const reasons = [
    ...(isRequested ? ["the agent asks to leave the sandbox"] : []),
    ...judge({ ...permissions, sandboxed: true }).map(({ reason }) => reason),
  ];
  return { consequence, reasons: reasons.length > 0 ? reasons : ["it writes where the sandbox would not let it"] };
}

/** Undefined if the command could not succeed there. */
function confine(
  services: SessionServices,
  run: RunContext,
  text: string,
  isBackground = false,
): SandboxPolicy | undefined {
  const permissions = () => permissionsOf(services, run.id);
  const sandboxPolicy = sandboxPolicyOf(permissions(), boundsOf(services.ledger.state, run.id), text);
  if (isBoundToFail(sandboxPolicy, permissions().disk, text)) return undefined;
  return { ...sandboxPolicy, hosts: hostGateFor(services, { run, text, isBackground, permissions }) };
}

/** A command that no tool call carries, such as a check, falls under the rules of the shell's tool. */
export const objectionsToCommand = (
  { agents }: SessionServices,
  permissions: Permissions,
  command: string,
): Objection[] => objectionsTo(permissions, agents.shell?.name ?? "", { command, repeatable: true });

/** Throws unless the agent's check may run now, perhaps confined. It asks only if nobody was asked when the agent was delegated. */
export async function authorizeCheck(
  services: SessionServices,
  run: RunContext,
  call: string,
  { command, isApproved }: NonNullable<Run["check"]>,
): Promise<SandboxPolicy | undefined> {
  const guard = await guardGit(services, run.id, command);
  const judge = (permissions: Permissions) => [
    ...objectionsToCommand(services, permissions, command).filter(({ type }) => type === "deny" || !isApproved),
    ...guard,
  ];
  const objections = () => judge(permissionsOf(services, run.id, true));
  const isForSandbox = () => sandboxSettles(permissionsOf(services, run.id, true), judge);
  // The rules may change while the sandbox is tried.
  const sandboxPolicy =
    isForSandbox() &&
    !(await services.workspaces.sandbox.whyUnavailable()) &&
    isForSandbox() &&
    confine(services, run, command);
  if (sandboxPolicy) return sandboxPolicy;
  const site = { call, tool: services.agents.shell?.name ?? "" };
  const action = {
    label: command,
    preview: () => command,
    ...onLeavingSandbox(permissionsOf(services, run.id, true), judge),
  };
  for (let isGranted = false; ; isGranted = await seekApproval(services, run, site, action, objections)) {
    throwIfDenied(objections());
    if (isGranted || objections().length === 0) return undefined;
  }
}

/** For a skill's command, which never asks. Rejects unless it may run as the rules stand, perhaps confined. */
export async function authorizeUnasked(
  services: SessionServices,
  agent: Agent,
  command: string,
  allowed: readonly string[],
): Promise<SandboxPolicy | undefined> {
  const { ledger, agents, workspaces } = services;
  const permissions = () => ({ ...permissionsOf(services, agent.id), ...workspaces.ruleSetsWith(agent.id, allowed) });
  if (!agents.configFor(agent).tools.some(({ runsCommands }) => runsCommands)) throw refusal("There is no shell here.");
  const guard = await guardGit(services, agent.id, command);
  const judge = (rules: Permissions) => [...objectionsToCommand(services, rules, command), ...guard];
  const isForSandbox = () => sandboxSettles(permissions(), judge);
  if (isForSandbox() && !(await workspaces.sandbox.whyUnavailable()) && isForSandbox())
    return sandboxPolicyOf(permissions(), boundsOf(ledger.state, agent.id), command);
  const objections = judge(permissions());
  throwIfDenied(objections);
  if (objections[0]) throw refusal(`It would need approval, because ${objections[0].reason}.`);
  return undefined;
}

/** Throws unless the parent could run the command itself, with or without asking. */
export function vetCheck(services: SessionServices, parent: Agent, command: string): void {
  if (!services.agents.configFor(parent).tools.some(({ runsCommands }) => runsCommands))
    throw refusal("A check is a command, and there is no shell here.");
  throwIfDenied(objectionsToCommand(services, permissionsOf(services, parent.id), command));
}

/** Undefined if every path is free. */
function waitForClaims(
  services: SessionServices,
  run: RunContext,
  { writes = [], command }: Effects,
): Promise<unknown> | undefined {
  const { ledger } = run;
  const redirected =
    command === undefined
      ? []
      : redirectTargets(services.workspaces.permissions(run.id).disk, command).filter(({ outside }) => !outside);
  const judge = ({ name }: ResolvedPath) => judgeWrite(ledger.state, run.agent, name);
  const verdicts = [...writes, ...redirected].map((resolved) => ({ resolved, verdict: judge(resolved) }));
  for (const { verdict } of verdicts) if (verdict.type === "refuse") throw refusal(verdict.reason);
  for (const { resolved, verdict } of verdicts) {
    if (verdict.type !== "wait") continue;
    const hasChanged = () => JSON.stringify(judge(resolved)) !== JSON.stringify(verdict);
    return run.wait(verdict.waiting, () => run.until(hasChanged));
  }
  return undefined;
}
