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

/** A running map waits for its items, without saying so each time that they change. */
const awaitedIds = (agent: Agent): string[] => runOf(agent).waiting?.agents ?? (agent.map ? agent.childIds : []);

/** A set visits what is added to it on the way, so each agent is looked at once, however many wait for it. */
export function waitsFor(state: FleetState, waiter: Agent, target: Agent): boolean {
  const reached = new Set(awaitedIds(waiter));
  for (const id of reached) for (const next of awaitedIds(agentOf(state, id))) reached.add(next);
  return reached.has(target.id);
}

/** It cannot go on until the user acts: it is paused or halted, or all that it waits for is. */
export const isStuck = (state: FleetState, agent: Agent): boolean => areStuck(state, [agent.id]);

export function areStuck(state: FleetState, ids: readonly string[]): boolean {
  /** Undefined if it can go on, and otherwise those that it waits for. */
  function awaitedBy(id: string): string[] | undefined {
    const agent = agentOf(state, id);
    const { status, holdsClaim, waiting } = runOf(agent);
    if (!isLive(agent)) return holdsClaim ? [] : undefined;
    if (status === "paused") return [];
    const awaited = waiting?.until ? [] : awaitedIds(agent);
    const live = waiting?.on === "claim" ? awaited : awaited.filter((other) => isLive(agentOf(state, other)));
    return live.length > 0 ? live : undefined;
  }
  const reached = new Set<string>();
  for (const id of ids) {
    const next = [id];
    for (let each = next.pop(); each !== undefined; each = next.pop()) {
      const awaited = reached.has(each) ? [] : awaitedBy(each);
      if (!awaited) return false;
      reached.add(each);
      next.push(...awaited);
    }
  }
  return true;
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
