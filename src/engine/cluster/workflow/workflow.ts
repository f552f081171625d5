// The one workflow. It keeps a window of runs with workers, each as an activity, and hands out the budget.
// It is built apart, runs in Temporal's sandbox, and has to be deterministic.
import { MAX_FAILURES_IN_A_ROW } from "../../../protocol/index.ts";
import type { CancellationScope, WorkflowSdk } from "../sdk.ts";
import { closeLease, holdsUnspent, type Leases, noLeases, offerFor, settle } from "./leases.ts";
import {
  type ActivityInput,
  type ActivityResult,
  isHeld,
  type Lease,
  type LeaseRequest,
  MAX_OPEN_RUNS,
  NAMES,
  type Parking,
  WORKER_FORMAT,
  type WorkflowControls,
  type WorkflowInput,
} from "./messages.ts";

/** It is installed on request, so only the bundler that Temporal brings can resolve it. */
declare function require(name: "@temporalio/workflow"): WorkflowSdk;
const sdk = require("@temporalio/workflow");

/** Temporal allows a history 51,200 events and 2,000 updates. A short one is quick to replay on another worker. */
const RENEW_AT = { events: 4000, eventsForEachSlot: 20, updates: 1000 };

/** What carries over when the workflow continues as new. */
interface Progress {
  next: number;
  finished: number;
  failuresInARow: number;
  parked: (Parking & { position: number; isDue?: boolean })[];
  leases: Leases;
}

type Input = WorkflowInput & { progress?: Progress };

export async function flotilla(input: Input): Promise<void> {
  // Such an error fails only this try, and leaves the workflow to another worker.
  if (input.format !== WORKER_FORMAT) throw new Error(`This worker has format ${WORKER_FORMAT}, not ${input.format}.`);
  await new Window(input).run();
}

class Window {
  readonly #input: Input;
  readonly #progress: Progress;
  readonly #running = new Map<number, CancellationScope>();
  readonly #runAgent: (input: ActivityInput) => Promise<ActivityResult>;
  #controls: WorkflowControls;
  #hasChanged = false;
  #updates = 0;

  constructor(input: Input) {
    this.#input = input;
    this.#controls = input.controls;
    this.#progress = input.progress ?? { next: 0, finished: 0, failuresInARow: 0, parked: [], leases: noLeases() };
    this.#runAgent = sdk.proxyActivities<typeof NAMES.activity, ActivityInput, ActivityResult>({
      heartbeatTimeout: input.lostAfterMs,
      // A run has a timeout of its own.
      startToCloseTimeout: "30 days",
      cancellationType: "WAIT_CANCELLATION_COMPLETED",
      retry: { initialInterval: "1s", backoffCoefficient: 1.5, maximumInterval: "5s" },
    })[NAMES.activity];
    sdk.setHandler(sdk.defineSignal(NAMES.signal), (controls: WorkflowControls) => {
      if (controls.version >= this.#controls.version) this.#controls = controls;
      this.#hasChanged = true;
    });
    sdk.setHandler(sdk.defineUpdate(NAMES.update), (request: LeaseRequest) => this.#lease(request), {
      validator: (request: LeaseRequest) => this.#refuseIfPointless(request),
    });
  }

  async run(): Promise<void> {
    const [progress, running] = [this.#progress, this.#running];
    void this.#watchStarter();
    while (!this.#controls.isOver && progress.finished < this.#input.total) {
      if ((this.#controls.collected ?? 0) >= progress.finished) progress.failuresInARow = 0;
      const isShort = progress.parked.some((each) => this.#lacksBudget(each));
      const mayRun = (position: number) =>
        progress.failuresInARow < MAX_FAILURES_IN_A_ROW && (!isShort || position in progress.leases.open);
      for (const [position, scope] of running) if (!mayRun(position)) scope.cancel();
      // Continuing as new would abort the activities, so they are waited for.
      if (!this.#isHistoryLong) this.#fill(mayRun);
      else if (running.size === 0) return sdk.continueAsNew({ ...this.#input, controls: this.#controls, progress });
      this.#hasChanged = false;
      await sdk.condition(() => this.#hasChanged);
    }
  }

  get #isHistoryLong(): boolean {
    const { events, eventsForEachSlot, updates } = RENEW_AT;
    return (
      sdk.workflowInfo().historyLength > events + eventsForEachSlot * this.#controls.window || this.#updates > updates
    );
  }

  /** Those that have begun go first. */
  #fill(mayRun: (position: number) => boolean): void {
    const [progress, controls] = [this.#progress, this.#controls];
    const hasRoom = () => this.#running.size < controls.window;
    progress.parked = progress.parked.filter((each) => {
      const { position, version, isDue } = each;
      const isFree = isDue || (controls.version >= version && !isHeld(controls, position) && !this.#lacksBudget(each));
      if (!isFree || !hasRoom() || !mayRun(position)) return true;
      void this.#start(position);
      return false;
    });
    const end = Math.min(this.#input.total, controls.until ?? Infinity, progress.finished + MAX_OPEN_RUNS);
    while (hasRoom() && progress.next < end && mayRun(progress.next)) void this.#start(progress.next++);
  }

  async #start(position: number): Promise<void> {
    const progress = this.#progress;
    const scope = new sdk.CancellationScope();
    this.#running.set(position, scope);
    const input = { format: WORKER_FORMAT, workflow: sdk.workflowInfo().workflowId, position };
    // Every error is tried again, so it fails only when it is cancelled.
    const result = await scope.run(() => this.#runAgent(input)).catch(() => undefined);
    this.#running.delete(position);
    this.#hasChanged = true;
    if (result && (result.spent.tokens > 0 || position in progress.leases.open))
      settle(progress.leases, { ...result, position });
    if (!result || "parked" in result) return void progress.parked.push({ position, version: 0, ...result?.parked });
    closeLease(progress.leases, position);
    progress.finished += 1;
    if (result.status === "completed") progress.failuresInARow = 0;
    else if (result.status !== "stopped") progress.failuresInARow += 1;
  }

  /** New controls are reason to try again: the starter may have ended the run. */
  #lacksBudget({ needs, version }: Parking): boolean {
    const controls = this.#controls;
    return (
      needs !== undefined && controls.version <= version && !offerFor(this.#progress.leases, controls.share, needs)
    );
  }

  #lease(request: LeaseRequest): Lease | null {
    const { leases } = this.#progress;
    const lease = offerFor(leases, this.#controls.share, request);
    settle(leases, request, lease?.granted);
    this.#updates += 1;
    this.#hasChanged = true;
    return lease ?? null;
  }

  /** A refused update leaves nothing in the history, so a run that waits for room can keep asking. */
  #refuseIfPointless(request: LeaseRequest): void {
    const { leases } = this.#progress;
    const own = leases.open[request.position];
    if (own && !holdsUnspent(own) && !offerFor(leases, this.#controls.share, request)) throw new Error("No room yet.");
  }

  /** A starter renews its controls while it holds a question. Once it is silent, the asker goes on, to be denied. */
  async #watchStarter(): Promise<void> {
    const askers = () => this.#progress.parked.filter(({ isAsking, isDue }) => isAsking && !isDue);
    for (;;) {
      await sdk.condition(() => askers().length > 0);
      const { version } = this.#controls;
      if (await sdk.condition(() => this.#controls.version > version, this.#input.lostAfterMs)) continue;
      for (const asker of askers()) asker.isDue = true;
      this.#hasChanged = true;
    }
  }
}
