// Keeps the running loops in step with the journal: starts who may start, wakes the main agent, and tells when all is quiet.

import {
  type Agent,
  agentOf,
  type DurableEvent,
  type FleetState,
  type InboxMessage,
  isLive,
  mainOf,
  runOf,
  subagentsOf,
  wakes,
} from "../../protocol/index.ts";
import { compact, endRun, RunContext, type RunPolicy, runAgent } from "../loop/index.ts";
import { areStuck, dueAt, isStuck, type Reservation, Scheduler } from "../policy/index.ts";
import { reserve } from "./budget.ts";
import { conclude } from "./conclusion.ts";
import { authorize, permissionsOf } from "./gate.ts";
import { resumeToppedUp } from "./resuming.ts";
import { admissionEvents, type NewRun, startTurn, waitingEvents } from "./runs.ts";
import { limitsIn, type SessionServices } from "./services.ts";

/** Results that arrive within this time of one another share a wake-up. */
const GATHER_MS = 100;

/** For an agent whose work is done in another process. */
export interface Relays {
  /** Takes the place of the loop. */
  relay(run: RunContext): Promise<void>;
  /** Has the other process stop its work. */
  cancel(agent: Agent): void;
}

/** For an agent that is a map. */
export interface Maps {
  /** Takes the place of the loop. */
  run(run: RunContext): Promise<void>;
  /** Called whenever an item may have ended, or its loop has. */
  notice(hasLoop: (id: string) => boolean): void;
  /** Rows are still being stored or written. */
  readonly isBusy: boolean;
}

export class Fleet {
  readonly services: SessionServices;
  readonly #state: FleetState;
  readonly #relays: Relays;
  readonly #maps: Maps;
  readonly #scheduler: Scheduler;
  readonly #policy: RunPolicy;
  readonly #runs = new Map<string, { run: RunContext; done: Promise<unknown> }>();
  /** Agents that have been given a slot, and may have no loop yet. */
  readonly #toLaunch = new Set<string>();
  /** Agents that the user wants compacted before their next step. */
  readonly #toCompact = new Set<string>();
  #phase: "new" | "started" | "closed" = "new";
  #tickDue = false;
  #budgetChanged = true;
  /** Until the main agent is woken. */
  #gathering?: { until: number; timer: NodeJS.Timeout };
  /** What woke the main agent last. If it fails before reading those, waking it for them again would never end. */
  #wokenBy: ReadonlySet<InboxMessage> = new Set();

  constructor(services: SessionServices, relays: Relays, maps: Maps) {
    const { agents, ledger } = services;
    const reservations = new Set<Reservation>();
    this.services = services;
    this.#state = ledger.state;
    this.#relays = relays;
    this.#maps = maps;
    this.#scheduler = new Scheduler(ledger.state);
    this.#policy = {
      configFor: (agent) => agents.configFor(agent),
      environmentNote: (agent) => agents.environmentNote(agent),
      fallbackFor: (agent) => agents.fallbackFor(agent),
      takeCompactionRequest: ({ id }) => this.#toCompact.delete(id),
      reserve: (run, model, inputTokens) => reserve(services, reservations, run, model, inputTokens),
      permissionsOf: ({ id }) => permissionsOf(services, id),
      authorize: (run, site, action, verdict) => authorize(services, run, site, action, verdict),
      instructionsFor: (agent, effects) => agents.instructionsFor(agent, effects),
      hooks: services.hooks,
      conclude: (run, answer) => conclude(services, run, answer),
      checkpoint: services.setup.worker?.checkpoint,
    };
  }

  /** Until this is called nothing runs, so that a command given at the opening comes before recovered work. */
  start(): void {
    if (this.#phase === "new") {
      this.#phase = "started";
      // Recovery has queued whatever was under way.
      for (const id of this.#state.liveIds) this.#scheduler.notice(id);
      // The last owner may have died between ending a run and stopping its session.
      for (const agent of subagentsOf(this.#state)) if (!isLive(agent)) this.#cancelSession(agent);
      this.services.starter.start();
    }
    this.#tickSoon();
  }

  get hasStarted(): boolean {
    return this.#phase !== "new";
  }

  notice(event: DurableEvent): void {
    const { mainId } = this.#state;
    switch (event.type) {
      case "choices_changed":
        this.#budgetChanged = true;
        break;
      case "halted":
        this.#runs.get(mainId)?.run.abort();
        break;
      case "agents_dismissed":
        for (const id of event.agents) this.#scheduler.notice(id);
        break;
      case "agent_backgrounded":
        this.#scheduler.notice(event.agent);
        this.#runs.get(event.agent)?.run.restartClock();
        break;
      case "run_started":
        this.#scheduler.notice(event.agent);
        if (event.agent === mainId) this.#wokenBy = new Set(mainOf(this.#state).inbox);
        break;
      case "status_changed":
        this.#scheduler.notice(event.agent);
        if (event.status === "running") this.#toLaunch.add(event.agent);
        if (event.status === "paused") this.#runs.get(event.agent)?.run.abort();
        break;
      case "run_ended":
        this.#scheduler.notice(event.agent);
        this.#cancelSession(agentOf(this.#state, event.agent));
        this.#runs.get(event.agent)?.run.abort();
        break;
      case "letter_queued":
      case "remote_changed":
        break;
      default:
        return;
    }
    this.#tickSoon();
  }

  /** Nothing more will happen until the user acts. */
  get isQuiet(): boolean {
    const state = this.#state;
    if (this.#phase !== "started" || this.#tickDue || this.#gathering || this.#maps.isBusy) return false;
    if (this.services.starter.isBusy) return false;
    const isWindingUp = ({ signal, agent }: RunContext) => signal.aborted || !isLive(agent);
    // This is asked after every commit, and in a busy fleet the newest agent settles it, or one of the first.
    return (
      areStuck(state, state.liveIds.slice(-1)) &&
      areStuck(state, state.liveIds) &&
      (!isLive(mainOf(state)) || isStuck(state, mainOf(state))) &&
      ![...this.#runs.values()].some(({ run }) => isWindingUp(run))
    );
  }

  /** Resolves with false if the main agent is at work, and will compact before its next step. */
  async compactMain(): Promise<boolean> {
    const main = mainOf(this.#state);
    if (isLive(main) || this.#runs.has(main.id)) {
      this.#toCompact.add(main.id);
      return false;
    }
    await this.#withRun(main, (run) => compact(run, this.#policy, this.#policy.configFor(main)));
    return true;
  }

  /** Stops every loop and journals nothing, which leaves the work to go on at the next opening. */
  async close(): Promise<void> {
    this.#phase = "closed";
    this.#stopGathering();
    for (const { run } of this.#runs.values()) run.abort();
    await Promise.allSettled([...this.#runs.values()].map(({ done }) => done));
  }

  /** Commits the start of a run, and gives it a slot at once if there is one, so that its parent hears how it stands. */
  enqueue({ id, events, items }: NewRun): Agent {
    const { ledger } = this.services;
    ledger.commit(events, false, items);
    const agent = agentOf(ledger.state, id);
    const { warning } = runOf(agent);
    if (warning) ledger.publish({ type: "warning", text: `${agent.ref}: ${warning}` });
    this.#admit(agent);
    return agent;
  }

  #admit(newcomer?: Agent): void {
    const { ledger } = this.services;
    // Those that were to start after one that fails, fail in turn.
    for (let hasFailures = this.#phase === "started"; hasFailures; ) {
      const { start, stay, fail } = this.#scheduler.plan(limitsIn(this.services));
      const main = [mainOf(this.#state)].filter(({ runs }) => runs.at(-1)?.status === "queued");
      ledger.commit([
        ...[...main, ...start].flatMap(admissionEvents),
        ...stay.flatMap(({ agent, waiting }) => waitingEvents(agent, waiting, agent === newcomer)),
      ]);
      for (const { agent, ...why } of fail) endRun(ledger, agent, { status: "failed", ...why, result: null });
      hasFailures = fail.length > 0;
    }
  }

  #cancelSession(agent: Agent): void {
    const { session } = runOf(agent);
    if (session && !session.isOver) this.#relays.cancel(agent);
  }

  #tickSoon(): void {
    if (this.#tickDue) return;
    this.#tickDue = true;
    queueMicrotask(() => this.#tick(false));
  }

  #tick(hasGathered: boolean): void {
    const { ledger } = this.services;
    this.#tickDue = false;
    if (this.#phase !== "started") return;
    try {
      if (this.#budgetChanged) resumeToppedUp(this.services);
      this.#budgetChanged = false;
      this.#wakeMain(hasGathered);
      this.#admit();
      for (const id of this.#toLaunch) this.#launch(agentOf(this.#state, id));
      this.#toLaunch.clear();
      this.#maps.notice((id) => this.#runs.has(id));
      ledger.waiters.recheck();
    } catch (error) {
      ledger.onFault(error);
    }
  }

  #wakeMain(hasGathered: boolean): void {
    const at = this.#wakeTime();
    const isNow = at !== undefined && (hasGathered || at <= Date.now());
    if (at !== undefined && !isNow && at >= (this.#gathering?.until ?? Infinity)) return;
    this.#stopGathering();
    if (isNow) startTurn(this.services);
    else if (at) this.#gathering = { until: at, timer: setTimeout(() => this.#tick(true), at - Date.now()) };
  }

  /** Undefined if the main agent is at work, or has no reason to wake. */
  #wakeTime(): number | undefined {
    const state = this.#state;
    const main = mainOf(state);
    if (isLive(main) || this.#runs.has(main.id)) return undefined;
    const { status } = main.runs.at(-1) ?? {};
    const hasGivenUp = status === "failed" || status === "incomplete";
    const messages = hasGivenUp ? main.inbox.filter((message) => !this.#wokenBy.has(message)) : main.inbox;
    const due = dueAt(state, main, messages);
    if (due === undefined || state.liveIds.length === 0) return due;
    const isFromUser = due === 0 && messages.some((message) => message.kind === "user" && wakes(message));
    return isFromUser ? due : Math.max(due, Date.now() + GATHER_MS);
  }

  #stopGathering(): void {
    clearTimeout(this.#gathering?.timer);
    this.#gathering = undefined;
  }

  #launch(agent: Agent): void {
    if (agent.runs.at(-1)?.status !== "running" || this.#runs.has(agent.id)) return;
    this.#withRun(agent, async (run) => {
      await run.perform(() => this.#work(run));
      if (agent.worktree && !isLive(agent) && !this.services.setup.worker) await this.services.worktrees.keep(agent);
    }).catch(this.services.ledger.onFault);
  }

  async #work(run: RunContext): Promise<void> {
    const { agents, mcp, worktrees, starter, hooks, setup } = this.services;
    const { isolated, isMerged, session, parent, remote } = run.record;
    if (session) return this.#relays.relay(run);
    if (remote && !run.agent.map) return starter.relay(run);
    if (parent === null) await agents.beginTurn(run.signal);
    if (hooks && !setup.worker) await (await hooks).start(run.signal);
    // No agent takes a step before the servers are ready, so that all of them get the same tools.
    if (!mcp.isReady) await run.wait({ on: "model", text: "the MCP servers to start" }, () => mcp.ready(run.signal));
    if (run.agent.map) return this.#maps.run(run);
    if (isolated && !isMerged) await worktrees.open(run);
    return runAgent(run, this.#policy);
  }

  #withRun(agent: Agent, work: (run: RunContext) => Promise<void>): Promise<void> {
    const run = new RunContext(this.services.ledger, agent);
    const done = Promise.resolve(run)
      .then(work)
      .finally(() => {
        this.#runs.delete(agent.id);
        // It may have been resumed while this loop was winding up.
        this.#toLaunch.add(agent.id);
        this.#tickSoon();
      });
    this.#runs.set(agent.id, { run, done });
    return done;
  }
}
