// Keeps Temporal in step with one workflow's controls, and tells the user why nothing moves, if so.

import { failuresOf, isLive, runOf } from "../../protocol/index.ts";
import {
  type Controls,
  noWorkerOn,
  START_A_WORKER,
  WORKER_FORMAT,
  type WorkflowControls,
  whyNoneFits,
  whyUnfit,
} from "../cluster/index.ts";
import type { SessionServices } from "../fleet/index.ts";
import { endRun } from "../loop/index.ts";
import { type Cluster, howToSendAgain, type OpenWorkflow } from "./cluster.ts";
import { openRunsOf } from "./collector.ts";

const POLL_MS = 2000;
/** A worker that was started together with the work needs a moment. */
const WORKER_GRACE_MS = 3000;
const GOING_ON = ["RUNNING", "COMPLETED", "CONTINUED_AS_NEW"];

export class Monitor {
  readonly #services: SessionServices;
  readonly #cluster: Cluster;
  readonly #open: OpenWorkflow;
  readonly #since = Date.now();
  #sent?: WorkflowControls;
  #polledAt = 0;
  #problems: string[] = [];

  constructor(services: SessionServices, cluster: Cluster, open: OpenWorkflow) {
    this.#services = services;
    this.#cluster = cluster;
    this.#open = open;
  }

  /** Starts the workflow if need be. The controls are those that the store has. */
  async send(controls: Controls): Promise<void> {
    const { owner, workflow } = this.#open;
    if (controls.version === this.#sent?.version) return;
    await (workflow.isStarted || controls.isOver ? this.#signal(controls) : this.#start(controls));
    if (!workflow.isStarted && !controls.isOver)
      this.#services.ledger.commit([{ type: "workflow_changed", agent: owner.id, change: { isStarted: true } }]);
  }

  /** Resolves with what holds the work up. */
  async poll(controls: Controls): Promise<string[]> {
    if (Date.now() - this.#polledAt < POLL_MS || controls.isOver) return this.#problems;
    const { ledger } = this.#services;
    const { owner, workflow } = this.#open;
    const temporal = this.#cluster.temporal();
    const status = await temporal.statusOf(workflow.id);
    const { queue } = status ?? temporal.target;
    const workers = await temporal.workers(queue);
    if (workflow.isClosing || !isLive(owner)) return [];
    const { model, worker } = runOf(owner);
    // Temporal has lost or expired it. The store has all that was done, so a new one repeats nothing.
    if (!status) await this.#start(controls);
    else if (this.#signalOf(controls).collected !== this.#sent?.collected) await this.#signal(controls);
    const hasBegun = owner.map ? workflow.next > 0 : worker !== undefined;
    const reason =
      status && !GOING_ON.includes(status.name)
        ? `its workflow ${workflow.id} has been ended in Temporal (${status.name.toLowerCase()})`
        : !hasBegun && whyNoneFits(workers, model);
    if (reason) endRun(ledger, owner, { status: "failed", reason, result: null });

    const fit = workers.filter((each) => !whyUnfit(each, model));
    const concurrency = Math.min(
      controls.window,
      fit.reduce((sum, { slots }) => sum + slots, 0),
    );
    if (owner.map && concurrency > 0 && concurrency !== owner.map.concurrency)
      ledger.commit([{ type: "map_changed", agent: owner.id, concurrency }]);
    const isAlone = workers.length === 0 && status?.name === "RUNNING" && Date.now() - this.#since > WORKER_GRACE_MS;
    this.#polledAt = Date.now();
    this.#problems = [
      ...(isAlone ? [this.#noWorkerOn(queue)] : []),
      ...workers.flatMap((each) => (reason ? [] : (whyUnfit(each, model) ?? []))),
      ...(status?.failures ?? []),
    ];
    return this.#problems;
  }

  /** For a session that closes before it would have said so. */
  async whyLeftWaiting(): Promise<string | undefined> {
    const temporal = this.#cluster.temporal();
    const { queue } = (await temporal.statusOf(this.#open.workflow.id)) ?? temporal.target;
    return (await temporal.workers(queue)).length === 0 ? this.#noWorkerOn(queue) : undefined;
  }

  #noWorkerOn(queue: string): string {
    const { owner } = this.#open;
    const { queue: present } = this.#cluster.temporal().target;
    const wayOut =
      queue === present
        ? START_A_WORKER
        : `${owner.ref} was sent there, and workers.queue is now ${present}. To move it, ${howToSendAgain(owner)}.`;
    return `${noWorkerOn(queue)}, so the work waits. ${wayOut}`;
  }

  async #start(controls: Controls): Promise<void> {
    const { id, total } = this.#open.workflow;
    const lostAfterMs = this.#services.setup.configuration.settings.workers.lostAfter;
    const signal = this.#signalOf(controls);
    await this.#cluster.temporal().start(id, { format: WORKER_FORMAT, total, lostAfterMs, controls: signal });
    // After a crash it may exist already, with older controls, so the next poll signals these.
    this.#sent = { ...signal, collected: -1 };
  }

  async #signal(controls: Controls): Promise<void> {
    const signal = this.#signalOf(controls);
    await this.#cluster.temporal().signal(this.#open.workflow.id, signal);
    this.#sent = signal;
  }

  /** Field by field, since the rest holds messages and answers. */
  #signalOf({ version, isOver, window, share, until, held }: Controls): WorkflowControls {
    const { owner, workflow } = this.#open;
    const mayBeHeldUp = owner.map && failuresOf(owner.map) + owner.map.cutShortIds.length > 0;
    const collected = mayBeHeldUp ? workflow.next - openRunsOf(this.#services, this.#open).length : undefined;
    return { version, isOver, window, share, until, held, collected };
  }
}
