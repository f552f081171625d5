// One agent's run, for as long as it is at work in this process: its signal, its slot and its clock.

import { setMaxListeners } from "node:events";
import {
  type Agent,
  agentOf,
  type Ending,
  type FleetState,
  isLive,
  type NewEvent,
  type Run,
  refusal,
  runOf,
  type Waiting,
} from "../../protocol/index.ts";
import { formatDuration } from "../../text/index.ts";
import { attempt, keepTime, messageOf, Timeout } from "../../util/index.ts";
import type { AgentContext, Ledger, WaitOptions } from "../journal/index.ts";
import { dueAt, holdsSlot, waitingForAgents } from "../policy/index.ts";
import { endRun } from "./ending.ts";

/** Up to this many awaited agents, each one that ends is journaled. Above it, only every halving is. */
const MAX_TRACKED = 48;

/** Made once, since every run ends with it, and an error's stack is costly. */
const INTERRUPTED = refusal("The run was interrupted.");

/** Once `signal` is aborted the run is over or paused, and `commit` throws. */
export class RunContext {
  readonly id: string;
  readonly agent: Agent;
  readonly ledger: Ledger;
  readonly state: FleetState;
  readonly context: AgentContext;
  readonly signal: AbortSignal;
  readonly #controller = new AbortController();
  /** The waits that only other agents end, and the rest. */
  readonly #agentWaits = new Set<Waiting>();
  readonly #otherWaits = new Set<Waiting>();
  #callsUnderWay = 0;
  #shownAgentWaits = 0;
  #clock?: Timeout;

  constructor(ledger: Ledger, agent: Agent) {
    this.id = agent.id;
    this.agent = agent;
    this.ledger = ledger;
    this.state = ledger.state;
    this.context = ledger.contextOf(agent.id);
    this.signal = this.#controller.signal;
    // Every call of a reply may listen.
    setMaxListeners(0, this.signal);
  }

  /** The run as the journal has it. */
  get record(): Run {
    return runOf(this.agent);
  }

  /** It is the agent in the foreground, which needs no slot, and whose requests go ahead of others. */
  get isMain(): boolean {
    return this.id === this.state.mainId;
  }

  /** Whatever the work throws is the cause of this run's failure, and of nobody else's. */
  async perform(work: () => Promise<void>): Promise<void> {
    const stopKeepingTime = keepTime();
    try {
      this.signal.throwIfAborted();
      this.restartClock();
      await work();
    } catch (error) {
      this.end({ status: "failed", reason: messageOf(error), result: null });
    } finally {
      this.#clock?.clear();
      stopKeepingTime();
    }
  }

  abort(): void {
    this.#controller.abort(INTERRUPTED);
  }

  commit(events: readonly NewEvent[], flushed?: boolean): void {
    this.signal.throwIfAborted();
    this.ledger.commit(events, flushed);
  }

  warn(text: string): void {
    this.ledger.publish({ type: "warning", text });
  }

  end(ending: Ending, before?: readonly NewEvent[]): void {
    if (!this.signal.aborted) endRun(this.ledger, this.agent, ending, before);
  }

  /** Whether its inbox is reason enough for a request now. */
  get hasMessagesDue(): boolean {
    return (dueAt(this.state, this.agent) ?? Infinity) <= Date.now();
  }

  /** Its answer cannot end the run yet. The main agent's turn ends all the same, which leaves the chat free. */
  get awaitsChildren(): boolean {
    return !this.isMain && this.agent.childIds.length > 0;
  }

  /** Where a pause takes hold. */
  pauseIfAsked(): void {
    if (this.record.pausing) this.commit([{ type: "status_changed", agent: this.id, status: "paused" }]);
    this.signal.throwIfAborted();
  }

  /** Resolves once the condition holds, or with false at the deadline. Rejects when the run is aborted. */
  until(condition: () => boolean, options?: WaitOptions): Promise<boolean> {
    return this.ledger.waiters.until(condition, this.signal, options);
  }

  /** Shows the agent as waiting, and lends its slot out, until the work is done. */
  async wait<Result>(waiting: Waiting, work: () => Promise<Result>): Promise<Result> {
    const waits = waiting.on === "agents" && !waiting.until ? this.#agentWaits : this.#otherWaits;
    let result: Result;
    waits.add(waiting);
    try {
      this.#showWaiting();
      result = await work();
    } finally {
      waits.delete(waiting);
    }
    // Taking in a child's result needs no slot while the others are still at work.
    if (waiting.on !== "agents" || this.#waitCount === 0) await this.#regainSlot();
    return result;
  }

  /** Counts a call as under way. An agent is waiting only when all of those are. */
  async trackCall<Result>(call: () => Promise<Result>): Promise<Result> {
    this.#callsUnderWay += 1;
    try {
      await this.#regainSlot();
      return await call();
    } finally {
      this.#callsUnderWay -= 1;
      if (!this.signal.aborted) this.#showWaiting();
    }
  }

  /** The clock of the run's timeout goes only while the agent is running. A worker keeps its own. */
  restartClock(): void {
    const { timeoutMs, status, activeMs, remote } = this.record;
    this.#clock?.clear();
    if (!timeoutMs || remote || status !== "running") return;
    const reason = `it timed out after ${formatDuration(timeoutMs)} of work (timeout)`;
    // An event has just brought `activeMs` up to date. The ledger reports a commit that fails.
    this.#clock = new Timeout(timeoutMs - activeMs, () =>
      attempt(() => this.end({ status: "failed", reason, result: null })),
    );
  }

  get #waitCount(): number {
    return this.#agentWaits.size + this.#otherWaits.size;
  }

  #showWaiting(): void {
    if (this.#waitCount === 0 || this.#waitCount < this.#callsUnderWay || !isLive(this.agent)) return;
    this.pauseIfAsked();
    const shown = this.record.waiting;
    const [other] = this.#otherWaits;
    const { size } = this.#agentWaits;
    const isShownWellEnough = size > MAX_TRACKED && size <= this.#shownAgentWaits && size > this.#shownAgentWaits / 2;
    if (!other && shown && isShownWellEnough) return;
    this.#shownAgentWaits = other ? 0 : size;
    const awaited = () =>
      [...this.#agentWaits].flatMap(({ agents = [] }) => agents.map((id) => agentOf(this.state, id)));
    const waiting = other ?? waitingForAgents(awaited());
    // A deadline that stayed after its wait had ended would keep the fleet from ever looking quiet.
    if (waiting.text === shown?.text && !waiting.until === !shown.until) return;
    this.#clock?.clear();
    this.commit([{ type: "status_changed", agent: this.id, status: "waiting", waiting }]);
  }

  async #regainSlot(): Promise<void> {
    this.signal.throwIfAborted();
    const run = this.agent.runs.at(-1);
    if (run?.status !== "waiting" && run?.status !== "queued") return;
    const status = this.isMain || holdsSlot(run) ? "running" : "queued";
    if (run.status === "waiting") this.commit([{ type: "status_changed", agent: this.id, status }]);
    await this.until(() => run.status === "running", { about: [this.id] });
    this.restartClock();
  }
}
