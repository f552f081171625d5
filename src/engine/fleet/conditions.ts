// What a delegation says about when its run starts, where it works, and when it is done.
import {
  type Agent,
  type Delegation,
  type FleetState,
  findAgent,
  isolatorOf,
  labelOf,
  type RunSpec,
  refusal,
  runOf,
} from "../../protocol/index.ts";
import { assign, kindOf } from "../agents/index.ts";
import { vetIsolatedCheck } from "./checkout-guard.ts";
import { vetCheck } from "./gate.ts";
import type { SessionServices } from "./services.ts";

/** Throws at one that cannot be met. */
export function conditionsOf(
  services: SessionServices,
  parent: Agent,
  delegation: Delegation,
  { approved = false }: Pick<RunSpec, "approved">,
  resumed?: Agent,
): Pick<RunSpec, "after" | "isolated" | "check" | "outputSchema" | "remote"> {
  const { state } = services.ledger;
  const { after = [], isolation, check, outputSchema, name } = delegation;
  const { remote, needsFiles } = remoteTermsOf(services, delegation);
  const isIsolated = remote ? needsFiles : isolation !== undefined;
  // Only agents that exist can be named, so a longer cycle cannot be written down.
  const isItself = (handle: string) =>
    resumed ? findAgent(state, handle) === resumed : handle.trim().toLowerCase() === name?.toLowerCase();
  if (after.some(isItself))
    throw refusal(`${resumed ? labelOf(resumed) : name} cannot start after itself: that is a cycle.`);
  const earlier = [...new Set(after.map((handle) => findAgent(state, handle)))];
  const item = earlier.find((agent) => agent.item);
  if (item) throw refusal(`Nothing can start after one item, such as ${item.ref}. Name its map instead.`);
  const former = resumed && runOf(resumed);
  if (resumed) checkSameTree(state, resumed, parent);
  const command = check?.trim();
  if (command) vetCheck(services, parent, command);
  if (isolation && !remote) services.worktrees.checkPossible(parent);
  if (command && (isIsolated || resumed?.worktree)) vetIsolatedCheck(services, parent, command);
  return {
    after: earlier.length > 0 ? earlier.map((agent) => ({ agent: agent.id, run: runOf(agent).number })) : undefined,
    // Work that is not merged yet goes on where it is.
    isolated: isIsolated || resumed?.worktree ? true : undefined,
    remote,
    // Work that its check has not passed is not let off by another try.
    check: command ? { command, isApproved: approved } : former?.status === "completed" ? undefined : former?.check,
    outputSchema,
  };
}

/** An agent that has been remote stays so. */
function remoteTermsOf({ ledger, agents }: SessionServices, delegation: Delegation) {
  const resumed = delegation.resume ? findAgent(ledger.state, delegation.resume) : undefined;
  const former = resumed && runOf(resumed);
  if (!delegation.remote && !former?.remote) return {};
  const { bare } = resumed ? agents.definitionOf(resumed) : agents.setup.kinds.get(kindOf(agents, delegation));
  return { remote: true as const, needsFiles: !bare || Boolean(delegation.check ?? former?.check), resumed };
}

/** Rejects if the delegation is remote, and could not be sent to a worker now. */
export async function checkRemote(services: SessionServices, parent: Agent, delegation: Delegation): Promise<void> {
  const { remote, needsFiles, resumed } = remoteTermsOf(services, delegation);
  if (!remote) return;
  const { model } = assign(services.agents, parent, delegation, resumed);
  await services.starter.check(parent, { model, needsFiles });
}

/** One that worked in another's worktree must not go on in the user's own files. */
export function checkSameTree(state: FleetState, agent: Agent, newParent: Agent): void {
  const isolator = isolatorOf(state, runOf(agent).parent ?? newParent.id);
  if (isolator && isolator !== isolatorOf(state, newParent.id))
    throw refusal(
      `${labelOf(agent)} worked in the worktree of ${isolator.ref}, which is not merged. Resume ${isolator.ref}.`,
    );
}
