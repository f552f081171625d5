// Who may write where. A scope binds an agent and everyone below it; a claim keeps all others out.
import {
  type Agent,
  agentOf,
  type FileChange,
  type FleetState,
  isLive,
  isolatorOf,
  labelOf,
  lineageOf,
  refusal,
  runOf,
  type Waiting,
} from "../../protocol/index.ts";
import { covers, overlap } from "./scopes.ts";
import { waitsFor } from "./waits.ts";

export type WriteVerdict = { type: "free" } | { type: "wait"; waiting: Waiting } | { type: "refuse"; reason: string };

const claimOf = (agent: Agent): string[] => runOf(agent).paths ?? [];

export const claimHolders = (state: FleetState): Agent[] => state.holderIds.map((id) => agentOf(state, id));

/** The scopes that bind an agent, its own first. */
export const scopesOf = (state: FleetState, id: string): string[][] =>
  lineageOf(state, id).flatMap((agent) => {
    const paths = agent.runs.at(-1)?.paths;
    return paths ? [paths] : [];
  });

/** A claim is on the parent's files, also where the work is done in a worktree. */
const claimedTree = (state: FleetState, agent: Agent): Agent | undefined =>
  isolatorOf(state, runOf(agent).parent ?? agent.id);

/** The holders whose claims bind a writer: in its own tree, or when it merges, in its parent's. */
export function holdersAgainst(state: FleetState, writer: Agent, isMerging = false): Agent[] {
  const lineage = lineageOf(state, writer.id);
  const tree = isMerging ? claimedTree(state, writer) : isolatorOf(state, writer.id);
  return claimHolders(state).filter((holder) => !lineage.includes(holder) && claimedTree(state, holder) === tree);
}

/** The holder whose claim keeps an agent from starting. Children borrow their parent's. */
export function claimInTheWay(state: FleetState, agent: Agent, holders: readonly Agent[]): Agent | undefined {
  const { paths, holdsClaim } = runOf(agent);
  if (!paths || holdsClaim) return undefined;
  const isKin = (holder: Agent) =>
    lineageOf(state, agent.id).includes(holder) || lineageOf(state, holder.id).includes(agent);
  const isNear = (holder: Agent) => claimedTree(state, holder) === claimedTree(state, agent);
  return holders.find((holder) => overlap(paths, claimOf(holder)) && !isKin(holder) && isNear(holder));
}

export const waitingForClaim = (holder: Agent): Waiting => ({
  on: "claim",
  text: `the claim of ${labelOf(holder)} on ${claimOf(holder).join(", ")}${wayToFree(holder)}`,
  agents: [holder.id],
});

function wayToFree(holder: Agent): string {
  if (isLive(holder) && runOf(holder).status !== "paused") return "";
  const { ref } = holder;
  return `; ${ref} is ${isLive(holder) ? "paused" : "halted"}: /agents resume ${ref} lets it finish, and /agents stop ${ref} frees the claim`;
}

export function judgeWrite(state: FleetState, writer: Agent, name: string, isMerging = false): WriteVerdict {
  const refuse = (reason: string): WriteVerdict => ({ type: "refuse", reason });
  const scope = scopesOf(state, writer.id).find((paths) => !covers(paths, name));
  if (scope && isMerging) return refuse(`${name} is outside its paths (${scope.join(", ")}).`);
  if (scope)
    return refuse(
      `${name} is outside your paths (${scope.join(", ")}). Leave it, and say in your report what it needs.`,
    );

  const holder = holdersAgainst(state, writer, isMerging).findLast((other) => covers(claimOf(other), name));
  if (!holder) return { type: "free" };
  const claimed = `${name} is claimed by ${labelOf(holder)}`;
  if (wayToFree(holder)) return refuse(`${claimed}${wayToFree(holder)}.`);
  if (writer.id === state.mainId)
    return refuse(`${claimed}. Wait for it to end, ask it with send_message, or stop it.`);
  if (waitsFor(state, holder, writer))
    return refuse(`${claimed}, which is waiting for you, so waiting would deadlock.`);
  return { type: "wait", waiting: waitingForClaim(holder) };
}

/** Throws if the agent may not write there at this very moment. */
export function checkClaims(state: FleetState, writer: Agent, changes: readonly FileChange[]): void {
  for (const { path } of changes) {
    const verdict = judgeWrite(state, writer, path);
    if (verdict.type === "refuse") throw refusal(verdict.reason);
    if (verdict.type === "wait") throw refusal(`${path} has just come under ${verdict.waiting.text}. Try again.`);
  }
}
