// Who runs next. It looks only at the agents that an event has concerned, so a long queue costs nothing while it waits.
import {
  type Agent,
  agentOf,
  type FleetState,
  hasEnded,
  isLive,
  labelOf,
  type Run,
  runNumbered,
  runOf,
  type Waiting,
} from "../../protocol/index.ts";
import { claimHolders, claimInTheWay, waitingForClaim } from "./claims.ts";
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

/** Waiting for the model keeps the slot: starting another agent would only add to the crowd. */
export const holdsSlot = ({ status, waiting, session }: Run): boolean =>
  !session && (status === "running" || waiting?.on === "model");

/** So many in the line for a claim are told of each new holder. Telling all would take events by the square of the line. */
const FRONT_OF_THE_LINE = 4;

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
  /** By agent: the runs that wait for its end or its claim, each with its place in that line. */
  readonly #lines = new Map<string, Map<Ticket, number>>();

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
    this.#reviewLineOf(id);
  }

  /** The caller must carry the schedule out, since no agent is offered twice. */
  plan({ maxConcurrent, maxBackground }: Slots): Schedule {
    const round: Round = { start: [], stay: [], fail: [], holders: claimHolders(this.#state), blocked: new Map() };
    // A holder that waits for others can get stuck, or into a deadlock, with no event of its own.
    for (const holder of round.holders) if (runOf(holder).waiting?.agents) this.#reviewLineOf(holder.id);
    const changed = new Set([...this.#changed].filter(({ run }) => run.status === "queued").sort(byNumber));
    this.#changed.clear();
    for (const ticket of changed) if (!ticket.run.session) this.#enterLane(ticket);

    let free = maxConcurrent - this.#running.size;
    let freeInBackground = free > 0 ? maxBackground - [...this.#running].filter((run) => run.background).length : 0;
    while (free > 0) {
      const ticket = this.#leaveLane(freeInBackground > 0);
      if (!ticket) break;
      changed.delete(ticket);
      if (ticket.run.status !== "queued" || this.#holdBack(ticket, round)) continue;
      round.start.push(ticket.agent);
      if (ticket.run.paths) round.holders.push(ticket.agent);
      free -= 1;
      if (ticket.run.background) freeInBackground -= 1;
    }
    for (const ticket of changed) {
      if (ticket.run.session) round.start.push(ticket.agent);
      else if (!this.#holdBack(ticket, round)) round.stay.push({ agent: ticket.agent });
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
      for (const id of unmet.agents ?? []) this.#joinLineOf(id, ticket);
      round.stay.push({ agent, waiting: unmet });
    }
    return unmet !== undefined || this.#waitForClaim(ticket, round);
  }

  #waitForClaim(ticket: Ticket, { holders, blocked, stay, fail }: Round): boolean {
    const state = this.#state;
    const { agent, run } = ticket;
    if (!run.paths || run.holdsClaim) return false;
    const scope = [run.parent, ...run.paths].join("\0");
    const holder = blocked.get(scope) ?? claimInTheWay(state, agent, holders);
    if (!holder) return false;
    blocked.set(scope, holder);
    if (waitsFor(state, holder, agent)) {
      const { text } = waitingForClaim(holder);
      fail.push({ agent, reason: `it needs ${text}, whose holder waits for it, so waiting would deadlock` });
      return true;
    }
    const place = this.#joinLineOf(holder.id, ticket);
    const namesHolder =
      place < FRONT_OF_THE_LINE || !run.waiting || run.waiting.agents?.[0] === holder.id || isStuck(state, holder);
    const turn: Waiting = { on: "claim", text: `its turn to claim ${run.paths.join(", ")}` };
    stay.push({ agent, waiting: namesHolder ? waitingForClaim(holder) : turn });
    return true;
  }

  /** Returns its place. */
  #joinLineOf(id: string, ticket: Ticket): number {
    const line = this.#lines.get(id) ?? new Map<Ticket, number>();
    const place = line.get(ticket) ?? line.size;
    this.#lines.set(id, line.set(ticket, place));
    return place;
  }

  #reviewLineOf(id: string): void {
    for (const ticket of this.#lines.get(id)?.keys() ?? []) this.#changed.add(ticket);
    this.#lines.delete(id);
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
