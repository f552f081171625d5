// Who runs next. It looks only at the agents that an event has concerned, so a long queue costs nothing while it waits.
import {
  type Agent,
  agentOf,
  type FleetState,
  hasEnded,
  isLive,
  isRemoteItem,
  labelOf,
  type Run,
  runNumbered,
  runOf,
  type Waiting,
} from "../../protocol/index.ts";
import { claimHolders, claimInTheWay, waitingForClaim } from "./claims.ts";
import { overlap } from "./scopes.ts";
import { isStuck, waitsFor } from "./waits.ts";

export interface Slots {
  maxConcurrent: number;
  maxBackground: number;
}

export interface Schedule {
  start: Agent[];
  /** Those that stay queued and may have a new reason to: the agents or the claim that they wait for, or only a slot. */
  stay: { agent: Agent; waiting?: Waiting }[];
  /** Those that can never start, and why. */
  fail: { agent: Agent; reason: string; outage?: boolean }[];
}

/** A map and the proxy of a background session make no requests of their own. */
const needsSlot = (run: Run): boolean => !run.session && !run.isMap && !isRemoteItem(run);

/** Waiting for the model keeps the slot: starting another agent would only add to the crowd. */
export const holdsSlot = (run: Run): boolean =>
  needsSlot(run) && (run.status === "running" || run.waiting?.on === "model");

/** Of the runs that want the same paths, only so many follow each new holder. All would cost the square of their number. */
const FRONT_OF_THE_LINE = 4;
/** So many of the runs that wait for a slot are told when a new claim comes in their way. The rest find out at their turn. */
const LOOK_AHEAD = 48;

interface Ticket {
  agent: Agent;
  run: Run;
  number: number;
  isInLane: boolean;
}

/** What one call of `plan` has decided so far. */
interface Round extends Schedule {
  holders: Agent[];
  /** The holder that is in the way of a scope, once one has been found. */
  blocked: Map<string, Agent>;
  /** Those that are still to be looked at. */
  changed: Set<Ticket>;
}

const scopeOf = ({ parent, paths = [] }: Run): string => [parent, ...paths].join("\0");

function frontOf(line: Iterable<Ticket>): Ticket[] {
  const front: Ticket[] = [];
  for (const ticket of line) if (front.push(ticket) === FRONT_OF_THE_LINE) break;
  return front;
}

function start({ agent, run }: Ticket, round: Round): void {
  round.start.push(agent);
  if (run.paths && !isRemoteItem(run)) round.holders.push(agent);
}

const byNumber = (a: Ticket, b: Ticket): number => a.number - b.number;

export class Scheduler {
  readonly #state: FleetState;
  /** A run keeps its place in the queue, also when it has lent its slot out and comes back. */
  readonly #tickets = new WeakMap<Run, Ticket>();
  #ticketCount = 0;
  readonly #running = new Set<Run>();
  /** Queued runs that have to be looked at again. */
  readonly #changed = new Set<Ticket>();
  /** Queued runs that may need only a slot, in order. The background has a limit of its own. */
  readonly #foreground: Ticket[] = [];
  readonly #background: Ticket[] = [];
  /** By agent: the runs to look at again when its status changes. */
  readonly #followers = new Map<string, Set<Ticket>>();
  /** By scope: the runs that a claim has kept from starting, in order. */
  readonly #lines = new Map<string, Set<Ticket>>();

  constructor(state: FleetState) {
    this.#state = state;
    for (const id of state.liveIds) this.notice(id);
  }

  /** To be called when an agent's status or claim has changed. */
  notice(id: string): void {
    const agent = agentOf(this.#state, id);
    const run = agent.runs.at(-1);
    if (!run?.parent) return;
    const ticket = this.#tickets.get(run) ?? { agent, run, number: this.#ticketCount++, isInLane: false };
    if (isLive(agent)) this.#tickets.set(run, ticket);
    else this.#tickets.delete(run);
    if (holdsSlot(run)) this.#running.add(run);
    else this.#running.delete(run);
    if (run.status === "queued") this.#changed.add(ticket);
    else if (run.paths) this.#leaveLine(ticket);
    this.#reviewFollowersOf(id);
  }

  /** The caller must carry the schedule out, since no agent is offered twice. */
  plan({ maxConcurrent, maxBackground }: Slots): Schedule {
    const holders = claimHolders(this.#state);
    // A holder that waits for others can get stuck, or into a deadlock, with no event of its own.
    for (const holder of holders) if (runOf(holder).waiting?.agents) this.#reviewFollowersOf(holder.id);
    const changed = new Set([...this.#changed].filter(({ run }) => run.status === "queued").sort(byNumber));
    const round: Round = { start: [], stay: [], fail: [], holders, blocked: new Map(), changed };
    this.#changed.clear();
    for (const ticket of changed) if (needsSlot(ticket.run)) this.#enterLane(ticket);

    let free = maxConcurrent - this.#running.size;
    let freeInBackground = free > 0 ? maxBackground - [...this.#running].filter((run) => run.background).length : 0;
    while (free > 0) {
      const ticket = this.#leaveLane(freeInBackground > 0);
      if (!ticket) break;
      changed.delete(ticket);
      if (ticket.run.status !== "queued" || this.#holdBack(ticket, round)) continue;
      start(ticket, round);
      free -= 1;
      if (ticket.run.background) freeInBackground -= 1;
    }
    const claimed = round.start.flatMap((agent) => runOf(agent).paths ?? []);
    for (const lane of claimed.length > 0 ? [this.#foreground, this.#background] : []) {
      for (const ticket of lane.slice(0, LOOK_AHEAD))
        if (ticket.run.status === "queued" && overlap(claimed, ticket.run.paths ?? [])) changed.add(ticket);
    }
    for (const ticket of changed) {
      if (this.#holdBack(ticket, round)) continue;
      if (needsSlot(ticket.run)) round.stay.push({ agent: ticket.agent });
      else start(ticket, round);
    }
    return round;
  }

  #enterLane(ticket: Ticket): void {
    if (ticket.isInLane) return;
    const lane = ticket.run.background ? this.#background : this.#foreground;
    const isLast = (lane.at(-1)?.number ?? -1) < ticket.number;
    lane.splice(isLast ? lane.length : lane.findIndex(({ number }) => number > ticket.number), 0, ticket);
    ticket.isInLane = true;
  }

  #leaveLane(mayBeBackground: boolean): Ticket | undefined {
    const [foreground, background] = [this.#foreground[0], mayBeBackground ? this.#background[0] : undefined];
    const isBackgroundNext = background && background.number < (foreground?.number ?? Infinity);
    const ticket = (isBackgroundNext ? this.#background : this.#foreground).shift();
    if (ticket) ticket.isInLane = false;
    return ticket;
  }

  /** True if it needs more than a slot. The round then says what. */
  #holdBack(ticket: Ticket, round: Round): boolean {
    const { agent, run } = ticket;
    const unmet = unmetAfter(this.#state, run);
    if (unmet && "reason" in unmet) round.fail.push({ agent, ...unmet });
    else if (unmet) {
      for (const id of unmet.agents ?? []) this.#follow(id, ticket);
      round.stay.push({ agent, waiting: unmet });
    }
    return unmet !== undefined || this.#waitForClaim(ticket, round);
  }

  #waitForClaim(ticket: Ticket, { holders, blocked, changed, stay, fail }: Round): boolean {
    const state = this.#state;
    const { agent, run } = ticket;
    if (!run.paths || run.holdsClaim || isRemoteItem(run)) return false;
    const scope = scopeOf(run);
    const holder = blocked.get(scope) ?? claimInTheWay(state, agent, holders);
    if (!holder) return false;
    blocked.set(scope, holder);
    if (waitsFor(state, holder, agent)) {
      const { text } = waitingForClaim(holder);
      fail.push({ agent, reason: `it needs ${text}, whose holder waits for it, so waiting would deadlock` });
      return true;
    }
    const line = this.#lines.get(scope) ?? new Set<Ticket>();
    this.#lines.set(scope, line.add(ticket));
    const front = frontOf(line);
    // Behind a holder that is stuck, everyone has to say so, or the fleet would never look quiet.
    const isHeldUp = isStuck(state, holder);
    if (isHeldUp && ticket === front[0])
      for (const behind of line)
        if (!this.#followers.get(holder.id)?.has(behind) && behind !== ticket) changed.add(behind);
    const follows = isHeldUp || front.includes(ticket);
    if (follows) this.#follow(holder.id, ticket);
    const turn: Waiting = { on: "claim", text: `its turn to claim ${run.paths.join(", ")}` };
    stay.push({ agent, waiting: follows ? waitingForClaim(holder) : turn });
    return true;
  }

  #leaveLine(ticket: Ticket): void {
    const scope = scopeOf(ticket.run);
    const line = this.#lines.get(scope);
    if (!line?.delete(ticket)) return;
    for (const next of frontOf(line)) this.#changed.add(next);
    if (line.size === 0) this.#lines.delete(scope);
  }

  #follow(id: string, ticket: Ticket): void {
    this.#followers.set(id, (this.#followers.get(id) ?? new Set<Ticket>()).add(ticket));
  }

  #reviewFollowersOf(id: string): void {
    for (const ticket of this.#followers.get(id) ?? []) this.#changed.add(ticket);
    this.#followers.delete(id);
  }
}

function unmetAfter(
  state: FleetState,
  { after = [] }: Run,
): Waiting | { reason: string; outage?: boolean } | undefined {
  const open = after.flatMap(({ agent: id, run }) => {
    const agent = agentOf(state, id);
    const { status, outage } = runNumbered(agent, run);
    return status === "completed" ? [] : { agent, status, outage };
  });
  const lost = open.find(({ status }) => hasEnded(status));
  if (lost) {
    const reason = `it was to start after ${labelOf(lost.agent)}, which did not complete (${lost.status})`;
    return { reason, outage: lost.outage };
  }
  if (open.length === 0) return undefined;
  return {
    on: "agents",
    text: open.map(({ agent }) => agent.ref).join(", "),
    agents: open.map(({ agent }) => agent.id),
  };
}
