// What a delegation says about when its run starts, where it works, and when it is done.
import { type Agent, type Delegation, findAgent, labelOf, type RunSpec, refusal, runOf } from "../../protocol/index.ts";
import { vetCheck } from "./gate.ts";
import type { Surroundings } from "./surroundings.ts";

/** Throws at one that cannot be met. */
export function conditionsOf(
  around: Surroundings,
  parent: Agent,
  { after = [], isolation, check, outputSchema, name }: Delegation,
  { approved = false }: Pick<RunSpec, "approved">,
  resumed?: Agent,
): Pick<RunSpec, "after" | "isolated" | "check" | "outputSchema"> {
  const { state } = around.ledger;
  // Only agents that exist can be named, so a longer cycle cannot be written down.
  const isItself = (handle: string) =>
    resumed ? findAgent(state, handle) === resumed : handle.trim().toLowerCase() === name?.toLowerCase();
  if (after.some(isItself))
    throw refusal(`${resumed ? labelOf(resumed) : name} cannot start after itself: that is a cycle.`);
  const earlier = [...new Set(after.map((handle) => findAgent(state, handle)))];
  const command = check?.trim();
  if (command) vetCheck(around, parent, command);
  if (isolation) around.worktrees.checkPossible(parent);
  return {
    after: earlier.length > 0 ? earlier.map((agent) => ({ agent: agent.id, run: runOf(agent).number })) : undefined,
    // Work that is not merged yet goes on where it is.
    isolated: isolation || resumed?.worktree ? true : undefined,
    check: command ? { command, isApproved: approved } : undefined,
    outputSchema,
  };
}
