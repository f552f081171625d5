// The host of one agent's loop, for as long as that runs in this process.

import { setMaxListeners } from "node:events";
import {
  type Agent,
  type Block,
  type Ending,
  isLive,
  liveChildren,
  type NewEvent,
  refusal,
  runOf,
  type Waiting,
} from "../../protocol/index.ts";
import { formatDuration, shortId } from "../../text/index.ts";
import { keepTime, messageOf, Timeout } from "../../util/index.ts";
import {
  type Action,
  type AgentConfig,
  type Authorization,
  type CallSite,
  type Host,
  type Ledger,
  moreToCome,
  readMessages,
  type Services,
} from "../loop/index.ts";
import type { Model } from "../models/index.ts";
import { dueAt, holdsSlot } from "../policy/index.ts";
import { reserve } from "./budget.ts";
import { conclude } from "./conclusion.ts";
import { deskFor } from "./delegation.ts";
import { fallBack, patienceOf } from "./fallback.ts";
import { authorize, checkClaims, lookoutFor } from "./gate.ts";
import type { Crew } from "./services.ts";
import { waitingForAgents } from "./waiting.ts";

export class Worker implements Host {
  readonly id: string;
  readonly ledger: Ledger;
  readonly signal: AbortSignal;
  readonly #crew: Crew;
  readonly #agent: Agent;
  readonly #controller = new AbortController();
  readonly #waits: Waiting[] = [];
  #calls = 0;
  #clock?: Timeout;

  constructor(crew: Crew, agent: Agent) {
    this.id = agent.id;
    this.ledger = crew.around.ledger;
    this.signal = this.#controller.signal;
    this.#crew = crew;
    this.#agent = agent;
    // Every call of a reply may listen.
    setMaxListeners(0, this.signal);
  }

  get urgent(): boolean {
    return this.id === this.ledger.state.mainId;
  }

  /** Whatever the loop throws is the cause of this run's failure, and of nobody else's. */
  async run(loop: (host: Host) => Promise<void>): Promise<void> {
    const stopKeepingTime = keepTime();
    try {
      this.signal.throwIfAborted();
      this.windClock();
      const { isolated, isMerged, session, parent } = runOf(this.#agent);
      const { mcp } = this.#crew.around;
      if (parent === null) await this.#crew.around.beginTurn(this.signal);
      if (!mcp.isReady && !session)
        await this.wait({ on: "model", text: "the MCP servers to start" }, () => mcp.ready(this.signal));
      if (isolated && !isMerged) await this.#crew.around.worktrees.open(this);
      await loop(this);
    } catch (error) {
      if (!this.signal.aborted) this.end({ status: "failed", reason: messageOf(error), result: null });
    } finally {
      this.#clock?.clear();
      stopKeepingTime();
    }
  }

  abort(): void {
    this.#controller.abort(refusal("The run was interrupted."));
  }

  kit(): AgentConfig {
    return this.#crew.around.configFor(this.#agent);
  }

  commit(events: readonly NewEvent[], flushed?: boolean): void {
    this.signal.throwIfAborted();
    this.ledger.commit(events, flushed);
  }

  end(ending: Ending, before?: readonly NewEvent[]): void {
    if (!this.signal.aborted) this.#crew.end(this.#agent, ending, before);
  }

  news(room: number): Block[] {
    const events = this.#crew.around.environmentNote(this.#agent);
    const letters = readMessages(this.ledger.state, this.#agent, this.#agent.inbox, room, Math.min(room, 1));
    const blocks = [...moreToCome(this.ledger.state, this.#agent, letters), ...letters];
    return events === this.ledger.contextOf(this.id).environment
      ? blocks
      : [{ kind: "facts", text: events }, ...blocks];
  }

  async awaitMail(): Promise<void> {
    const children = () => liveChildren(this.ledger.state, this.id);
    const due = () => dueAt(this.ledger.state, this.#agent);
    // The main agent's turn ends instead, which leaves the chat free.
    const isOver = () => this.urgent || this.hasMailDue() || children().length === 0;
    if (isOver()) return;
    await this.wait(waitingForAgents(children()), async () => {
      for (let at = due(); !isOver(); at = due())
        await this.ledger.until(() => isOver() || due() !== at, this.signal, at);
    });
  }

  hasMailDue(): boolean {
    return (dueAt(this.ledger.state, this.#agent) ?? Infinity) <= Date.now();
  }

  outageTimeoutMs(): number {
    return this.#crew.around.limits().outageTimeoutMs;
  }

  patienceMs(): number {
    return patienceOf(this.#crew.around, this.#agent);
  }

  fallBack(why: string): boolean {
    return fallBack(this.#crew.around, this, why);
  }

  conclude(answer: string): Promise<void> {
    return conclude(this.#crew.around, this, answer);
  }

  checkpoint(): void {
    if (runOf(this.#agent).pausing) this.commit([{ type: "status_changed", agent: this.id, status: "paused" }]);
    this.signal.throwIfAborted();
  }

  takeCompactionRequest(): boolean {
    return this.#crew.toCompact.delete(this.id);
  }

  async wait<Result>(waiting: Waiting, work: () => Promise<Result>): Promise<Result> {
    let result: Result;
    this.#waits.push(waiting);
    try {
      this.#showWaiting();
      result = await work();
    } finally {
      this.#waits.splice(this.#waits.indexOf(waiting), 1);
    }
    // Taking in a child's result needs no slot while the others are still at work.
    if (waiting.on !== "agents" || this.#waits.length === 0) await this.#regainSlot();
    return result;
  }

  async attend<Result>(call: () => Promise<Result>): Promise<Result> {
    this.#calls += 1;
    try {
      await this.#regainSlot();
      return await call();
    } finally {
      this.#calls -= 1;
      if (!this.signal.aborted) this.#showWaiting();
    }
  }

  reserve(model: Model, inputTokens: number): Promise<() => void> {
    return reserve(this.#crew, this, model, inputTokens);
  }

  servicesFor({ call, tool }: CallSite): Services {
    const { around } = this.#crew;
    return {
      fleet: deskFor(this.#crew, this, call),
      ...lookoutFor(around, this.id, tool),
      checkClaims: (changes) => checkClaims(this.ledger.state, this.#agent, changes),
    };
  }

  authorize(site: CallSite, action: Action): Promise<Authorization> {
    return authorize(this.#crew.around, this, site, action);
  }

  spill(call: string, text: string): string {
    return this.#crew.around.spill(`${shortId(this.id)}-${call}`, text);
  }

  #showWaiting(): void {
    const [first] = this.#waits;
    if (!first || this.#waits.length < this.#calls || !isLive(this.#agent)) return;
    this.checkpoint();
    const onAgents = this.#waits.filter(({ on }) => on === "agents");
    const awaited = onAgents.flatMap(({ agents = [] }) => agents).flatMap((id) => this.ledger.state.agents[id] ?? []);
    const waiting = this.#waits.find(({ on, until }) => on !== "agents" || until) ?? waitingForAgents(awaited);
    const shown = runOf(this.#agent).waiting;
    // A deadline that stayed after its wait had ended would keep the fleet from ever looking quiet.
    if (waiting.text === shown?.text && !waiting.until === !shown.until) return;
    this.#clock?.clear();
    this.commit([{ type: "status_changed", agent: this.id, status: "waiting", waiting }]);
  }

  async #regainSlot(): Promise<void> {
    this.signal.throwIfAborted();
    const run = this.#agent.runs.at(-1);
    if (run?.status !== "waiting" && run?.status !== "queued") return;
    if (run.status === "waiting") {
      this.commit([
        { type: "status_changed", agent: this.id, status: this.urgent || holdsSlot(run) ? "running" : "queued" },
      ]);
    }
    await this.ledger.until(() => run.status === "running", this.signal);
    this.windClock();
  }

  /** The clock runs only while the agent does. */
  windClock(): void {
    const run = runOf(this.#agent);
    const { timeoutMs } = run;
    this.#clock?.clear();
    if (!timeoutMs || run.status !== "running") return;
    const ending: Ending = {
      status: "failed",
      reason: `it timed out after ${formatDuration(timeoutMs)} of work (timeout)`,
      result: null,
    };
    // The ledger reports a commit that fails.
    const expire = async () => this.end(ending);
    // An event has just moved the run's clock, so it is up to date.
    this.#clock = new Timeout(timeoutMs - run.activeMs, () => expire().catch(() => {}));
  }
}
