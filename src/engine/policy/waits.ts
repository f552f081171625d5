// Who waits for whom, and when an agent that has answered is woken. Each wake-up costs a request with its whole conversation.
import {
  type Agent,
  agentOf,
  type FleetState,
  hasHeldAgents,
  type InboxMessage,
  isLive,
  liveChildren,
  runOf,
  runOfResult,
  type Waiting,
  wakes,
} from "../../protocol/index.ts";
import { firstFew } from "../../text/index.ts";

const awaitedBy = (state: FleetState, agent: Agent): Agent[] =>
  (runOf(agent).waiting?.agents ?? []).map((id) => agentOf(state, id));

export function waitsFor(state: FleetState, waiter: Agent, target: Agent, path: readonly Agent[] = []): boolean {
  if (path.includes(waiter)) return false;
  return awaitedBy(state, waiter).some((next) => next === target || waitsFor(state, next, target, [...path, waiter]));
}

/** It cannot go on until the user acts: it is paused or halted, or all that it waits for is. */
export function isStuck(state: FleetState, agent: Agent, path: readonly Agent[] = []): boolean {
  const { status, holdsClaim, waiting } = runOf(agent);
  if (!isLive(agent)) return holdsClaim;
  if (status === "paused" || path.includes(agent)) return true;
  if (!waiting || waiting.until) return false;
  const isAwaited = (id: string) => waiting.on === "claim" || isLive(agentOf(state, id));
  const isMoving = (id: string) => isAwaited(id) && !isStuck(state, agentOf(state, id), [...path, agent]);
  // The last in a queue is the likeliest to be live still.
  const { agents = [] } = waiting;
  return agents.findLast(isMoving) === undefined && agents.some(isAwaited);
}

/** So few agents wake their parent one by one. */
const FEW = 4;
/** Short of a minute, so that the result is in a request by then. */
const LONGEST_HOLD_MS = 55_000;

/**
 * The time from which the messages are due, or undefined if none wakes. Results of completed runs are held until they
 * are as many as the agents still at work, so that N agents wake their parent about log2 N times.
 */
export function dueAt(
  state: FleetState,
  reader: Agent,
  messages: readonly InboxMessage[] = reader.inbox,
): number | undefined {
  const { isUrgent, completed, firstAt } = tallyOf(state, messages);
  if (isUrgent) return 0;
  if (firstAt === undefined) return undefined;
  const { length: atWork } = hasHeldAgents(state)
    ? liveChildren(state, reader.id).filter((child) => !isStuck(state, child))
    : reader.childIds;
  return completed >= atWork || completed + atWork <= FEW ? 0 : firstAt + LONGEST_HOLD_MS;
}

const MAX_NAMED = 6;

export function waitingForAgents(agents: readonly Agent[], until?: number): Waiting {
  const text = firstFew(
    agents.map(({ ref }) => ref),
    MAX_NAMED,
  );
  return { on: "agents", text, agents: agents.map(({ id }) => id), until };
}

interface InboxTally {
  counted: number;
  /** Something other than the result of a completed run is waiting. */
  isUrgent: boolean;
  completed: number;
  firstAt?: number;
}

/** An inbox only grows until the fold replaces it, so each message is looked at once, however often this is asked. */
const tallies = new WeakMap<readonly InboxMessage[], InboxTally>();

function tallyOf(state: FleetState, messages: readonly InboxMessage[]): InboxTally {
  const tally = tallies.get(messages) ?? { counted: 0, isUrgent: false, completed: 0 };
  for (const message of messages.slice(tally.counted).filter(wakes)) {
    const run = message.kind === "result" ? runOfResult(state, message) : undefined;
    if (run?.status !== "completed") tally.isUrgent = true;
    tally.completed += 1;
    tally.firstAt ??= run?.clockAt;
  }
  tally.counted = messages.length;
  tallies.set(messages, tally);
  return tally;
}
