// Keeps the running loops in step with the journal: starts who may start, wakes the main agent, and tells when all is quiet.
import {
  type Agent,
  agentOf,
  type DurableEvent,
  type Ending,
  type FleetState,
  type InboxMessage,
  isLive,
  labelOf,
  liveAgents,
  mainOf,
  type NewEvent,
  runOf,
  subagentsOf,
  wakes,
} from "../../protocol/index.ts";
import { compact, messageTo, noteTo, runAgent } from "../loop/index.ts";
import { dueAt, isStuck, isToppedUp, type Reservation, schedule, waitsFor } from "../policy/index.ts";
import { goOnAfter } from "./resuming.ts";
import { endRun, startTurn } from "./runs.ts";
import type { Crew, Surroundings } from "./services.ts";
import { Worker } from "./worker.ts";

/** Results that arrive within this time of one another share a wake-up. */
const GATHER_MS = 100;

const AFFECTS_QUEUE: ReadonlySet<NewEvent["type"]> = new Set([
  "run_started",
  "run_ended",
  "status_changed",
  "letter_queued",
  "choices_changed",
  "agents_dismissed",
] as const);

export class Fleet implements Crew {
  readonly around: Surroundings;
  readonly reservations: Reservation[] = [];
  readonly toCompact: Set<string> = new Set();
  readonly #state: FleetState;
  readonly #workers = new Map<string, { worker: Worker; done: Promise<unknown> }>();
  readonly #onFault: (error: unknown) => void;
  #phase: "new" | "started" | "closed" = "new";
  #tickDue = false;
  #budgetChanged = true;
  /** Until the main agent is woken. */
  #gathering?: { until: number; timer: NodeJS.Timeout };
  /** What woke the main agent last. If it fails before reading those, waking it for them again would never end. */
  #wokenBy: readonly InboxMessage[] = [];

  /** `onFault` hears of errors that belong to no one run, such as a journal that cannot be written. */
  constructor(around: Surroundings, onFault: (error: unknown) => void) {
    this.around = around;
    this.#state = around.ledger.state;
    this.#onFault = onFault;
  }

  /** Until this is called nothing runs, so that a command given at the opening comes before recovered work. */
  start(): void {
    if (this.#phase === "new") {
      this.#phase = "started";
      // The last owner may have died between ending a run and stopping its session.
      for (const agent of subagentsOf(this.#state).filter((each) => !isLive(each))) this.#cancelSession(agent);
    }
    this.#tickSoon();
  }

  get hasStarted(): boolean {
    return this.#phase !== "new";
  }

  notice(event: DurableEvent): void {
    if (event.type === "choices_changed") this.#budgetChanged = true;
    if (event.type === "agent_backgrounded") this.#workers.get(event.agent)?.worker.windClock();
    if (event.type === "run_started" && event.agent === this.#state.mainId)
      this.#wokenBy = [...mainOf(this.#state).inbox];
    if (event.type === "halted") this.#workers.get(this.#state.mainId)?.worker.abort();
    if (event.type === "run_ended") this.#cancelSession(agentOf(this.#state, event.agent));
    if (AFFECTS_QUEUE.has(event.type)) this.#tickSoon();
    if (event.type === "run_ended" || (event.type === "status_changed" && event.status === "paused")) {
      this.#workers.get(event.agent)?.worker.abort();
    }
  }

  end(agent: Agent, ending: Ending, before: readonly NewEvent[] = []): void {
    if (isLive(agent)) this.around.ledger.commit([...before, ...endRun(this.around.ledger, agent, ending)]);
  }

  /** Nothing more will happen until the user acts. */
  get isQuiet(): boolean {
    const isBusy = (worker: Worker) => worker.signal.aborted || !isLive(agentOf(this.#state, worker.id));
    if (this.#phase !== "started" || this.#tickDue || this.#gathering) return false;
    // This is asked after every commit, and in a busy fleet one of the first agents settles it.
    if (this.#state.liveIds.some((id) => runOf(agentOf(this.#state, id)).status === "running")) return false;
    return (
      liveAgents(this.#state).every((agent) => isStuck(this.#state, agent)) &&
      ![...this.#workers.values()].some(({ worker }) => isBusy(worker))
    );
  }

  /** Resolves with false if the main agent is at work, and will compact before its next step. */
  async compactMain(): Promise<boolean> {
    const main = mainOf(this.#state);
    if (isLive(main) || this.#workers.has(main.id)) {
      this.toCompact.add(main.id);
      return false;
    }
    await this.#employ(main, (worker) => compact(worker, worker.kit()));
    return true;
  }

  /** Stops every loop and journals nothing, which leaves the work to go on at the next opening. */
  async close(): Promise<void> {
    this.#phase = "closed";
    this.#stopGathering();
    for (const { worker } of this.#workers.values()) worker.abort();
    await Promise.allSettled([...this.#workers.values()].map(({ done }) => done));
  }

  /** Gives slots to those who may have one. The parent of a `newcomer` hears how it stands from its own call. */
  admit(newcomer?: string): void {
    if (this.#phase !== "started") return;
    const { start, stay, fail } = schedule(this.#state, this.around.limits());
    for (const { agent, waiting } of stay) {
      const holder = waiting?.on === "claim" && waiting.agents?.[0];
      if (holder && waitsFor(this.#state, agentOf(this.#state, holder), agent))
        fail.push({ agent, reason: `it needs ${waiting.text}, whose holder waits for it, so waiting would deadlock` });
    }
    if (fail.length > 0) {
      for (const { agent, ...why } of fail) this.end(agent, { status: "failed", ...why, result: null });
      // Those that were to start after these fail in turn.
      this.admit(newcomer);
      return;
    }
    const main = [mainOf(this.#state)].filter(({ runs }) => runs.at(-1)?.status === "queued");
    const events = [...main, ...start].flatMap((agent): NewEvent[] => [
      ...(runOf(agent).after ?? []).map(({ agent: from, run }) => messageTo(agent.id, { kind: "result", from, run })),
      { type: "status_changed", agent: agent.id, status: "running" },
    ]);
    for (const { agent, waiting } of stay) {
      const run = runOf(agent);
      if (waiting?.text === run.waiting?.text) continue;
      events.push({ type: "status_changed", agent: agent.id, status: "queued", waiting });
      // A line of agents that moves up is no news, but a holder that stalls is.
      const isNews = !run.waiting || String(run.waiting.agents) === String(waiting?.agents);
      if (waiting?.on === "claim" && isNews && agent.id !== newcomer && run.parent)
        events.push(noteTo(run.parent, `${labelOf(agent)} is waiting for ${waiting.text}.`));
    }
    this.around.ledger.commit(events);
  }

  #cancelSession(agent: Agent): void {
    const { session } = runOf(agent);
    if (session && !session.isOver) this.around.sessions.cancel(agent);
  }

  #tickSoon(): void {
    if (this.#tickDue) return;
    this.#tickDue = true;
    queueMicrotask(() => this.#tick(false));
  }

  #tick(gathered: boolean): void {
    this.#tickDue = false;
    if (this.#phase !== "started") return;
    try {
      if (this.#budgetChanged) this.#resumeToppedUp();
      this.#wakeMain(gathered);
      this.admit();
      for (const agent of liveAgents(this.#state)) {
        if (runOf(agent).status === "running" && !this.#workers.has(agent.id)) this.#launch(agent);
      }
      this.around.ledger.recheck();
    } catch (error) {
      this.#onFault(error);
    }
  }

  #wakeMain(gathered: boolean): void {
    const at = this.#wakeTime();
    const isNow = at !== undefined && (gathered || at <= Date.now());
    if (at !== undefined && !isNow && at >= (this.#gathering?.until ?? Infinity)) return;
    this.#stopGathering();
    if (isNow) this.around.ledger.commit(startTurn(this.#state, this.around.sessionModel()));
    else if (at) this.#gathering = { until: at, timer: setTimeout(() => this.#tick(true), at - Date.now()) };
  }

  /** Undefined if the main agent is at work, or has no reason to wake. */
  #wakeTime(): number | undefined {
    const state = this.#state;
    const main = mainOf(state);
    if (isLive(main) || this.#workers.has(main.id)) return undefined;
    const { status } = main.runs.at(-1) ?? {};
    const tried = status === "failed" || status === "incomplete" ? this.#wokenBy : [];
    const letters = main.inbox.filter((letter) => wakes(letter) && !tried.includes(letter));
    const due = dueAt(state, main, letters);
    if (due === undefined || state.liveIds.length === 0 || letters.some(({ kind }) => kind === "user")) return due;
    return Math.max(due, Date.now() + GATHER_MS);
  }

  #stopGathering(): void {
    clearTimeout(this.#gathering?.timer);
    this.#gathering = undefined;
  }

  #resumeToppedUp(): void {
    const { budget } = this.around.limits();
    this.#budgetChanged = false;
    goOnAfter(this.around, ({ exhausted }) => exhausted && isToppedUp(exhausted, budget), "The budget was raised, so");
  }

  #launch(agent: Agent): void {
    this.#employ(agent, (worker) =>
      worker.run(runOf(agent).session ? (host) => this.around.sessions.relay(host) : runAgent),
    ).catch(this.#onFault);
  }

  #employ(agent: Agent, work: (worker: Worker) => Promise<void>): Promise<void> {
    const worker = new Worker(this, agent);
    const done = Promise.resolve(worker)
      .then(work)
      .finally(() => {
        this.#workers.delete(agent.id);
        this.#tickSoon();
      });
    this.#workers.set(agent.id, { worker, done });
    return done;
  }
}
