// Follows one workflow until it has closed. The store and Temporal are each tried again by themselves, so that the
// trouble of one does not hold up the other.

import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { isLeftToWorkers } from "../../display/index.ts";
import { type Agent, isLive, refusal, runOf, type Workflow } from "../../protocol/index.ts";
import { messageOf } from "../../util/index.ts";
import { type Controls, type RunStatus, WorkflowStore } from "../cluster/index.ts";
import { limitsIn, type SessionServices } from "../fleet/index.ts";
import { workflowShare } from "../policy/index.ts";
import { type Cluster, howToSendAgain, type OpenWorkflow } from "./cluster.ts";
import { Collector, needsSettling, openRunsOf } from "./collector.ts";
import { controlsOf } from "./controls.ts";
import { Monitor } from "./monitor.ts";

const POLL_MS = { usual: 200, behind: 10, inTrouble: 1000 };
const GOODBYE_MS = 5000;

interface Link {
  store: WorkflowStore;
  collector: Collector;
}

export class Follower {
  readonly workflow: Workflow;
  readonly done: Promise<unknown>;
  /** The store may hold more than has been collected. */
  isBehind = true;
  readonly #services: SessionServices;
  readonly #cluster: Cluster;
  readonly #open: OpenWorkflow;
  readonly #monitor: Monitor;
  readonly #stopping = new AbortController();
  #link?: Link;
  /** As the store has them. */
  #posted?: { controls: Controls; wanted: string; at: number };
  #isInTrouble = false;
  #isStopped = false;

  constructor(services: SessionServices, cluster: Cluster, open: OpenWorkflow) {
    this.workflow = open.workflow;
    this.#services = services;
    this.#cluster = cluster;
    this.#open = open;
    this.#monitor = new Monitor(services, cluster, open);
    this.done = Promise.all([this.#repeat(() => this.#syncStore()), this.#repeat(() => this.#syncTemporal())]);
  }

  statusOf(agent: Agent): RunStatus | undefined {
    return this.#link?.collector.statusOf(agent);
  }

  /** What waits for a store that is away can as well wait for the session's next opening. */
  get isBusy(): boolean {
    if (this.#isInTrouble || !this.#isOpen) return false;
    const runs = openRunsOf(this.#services, this.#open);
    const isToClose = this.workflow.isClosing || this.#shouldClose;
    const isWindingUp = isToClose && runs.every((agent) => !this.statusOf(agent)?.ending);
    return this.isBehind || isWindingUp || needsSettling(runs);
  }

  /** The workers are still told what has changed last, such as a pause. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    const goodbye = async () => {
      await this.done;
      if (!this.#isOpen || this.#isStopped) return;
      await this.#monitor.send(await this.#post(await this.#connect()));
      const waiting = isLeftToWorkers(this.#open.owner) && (await this.#monitor.whyLeftWaiting());
      if (waiting) this.#cluster.warn(waiting);
    };
    const late = sleep(GOODBYE_MS, "the store or Temporal did not answer", { ref: false });
    const problem = await Promise.race([goodbye().then(() => undefined, messageOf), late]);
    this.#isStopped = true;
    if (problem)
      this.#cluster.warn(
        `The workers may not know of the last change to ${this.#open.owner.ref}, and go on as before: ${problem}`,
      );
  }

  get #isOpen(): boolean {
    return this.#open.owner.workflow === this.workflow;
  }

  get #shouldClose(): boolean {
    const { owner, workflow } = this.#open;
    if (!isLive(owner) || runOf(owner).number !== workflow.run) return true;
    const startsNoMore = workflow.next === workflow.total || Boolean(owner.map?.cutShortIds.length);
    return startsNoMore && openRunsOf(this.#services, this.#open).length === 0;
  }

  /** `step` resolves with what the user should know. */
  async #repeat(step: () => Promise<readonly string[]>): Promise<void> {
    const { signal } = this.#stopping;
    for (let told: readonly string[] = []; this.#isOpen && !signal.aborted; ) {
      const { next } = this.workflow;
      let hasFailed = false;
      const problems = await step().catch((error: unknown) => {
        hasFailed = true;
        return [`${messageOf(error)} Flotilla keeps trying.`];
      });
      for (const text of told) if (!problems.includes(text)) this.#cluster.forgetWarning(text);
      for (const text of signal.aborted ? [] : problems) this.#cluster.warn(text);
      told = problems;
      this.#services.ledger.waiters.recheck();
      const ms = hasFailed
        ? POLL_MS.inTrouble
        : this.isBehind && this.workflow.next > next
          ? POLL_MS.behind
          : POLL_MS.usual;
      if (this.#isOpen) await sleep(ms, undefined, { signal }).catch(() => {});
    }
  }

  async #syncTemporal(): Promise<readonly string[]> {
    const { controls } = this.#posted ?? {};
    if (!controls || controls.isOver) return [];
    await this.#monitor.send(controls);
    return this.#monitor.poll(controls);
  }

  async #syncStore(): Promise<readonly string[]> {
    try {
      const link = await this.#connect();
      // From the moment that the store says that it is over, no worker starts anything. So what is listed after that is all.
      const { isOver } = await this.#post(link);
      this.isBehind = await link.collector.collect();
      if (isOver && !this.isBehind) await this.#windUp(link);
      this.#isInTrouble = false;
      return [];
    } catch (error) {
      this.#isInTrouble = true;
      throw error;
    }
  }

  async #connect(): Promise<Link> {
    if (this.#link) return this.#link;
    const plain = await this.#cluster.store();
    const store = new WorkflowStore(plain, this.workflow.id);
    const [manifest, controls] = await Promise.all([store.readManifest(), store.readControls()]);
    if (!manifest && !this.workflow.isClosing && !this.#shouldClose)
      throw refusal(
        `The store ${plain.location} does not have the work of ${this.#open.owner.ref}. Set workers.store as it was when that began. To give up what is in the old store, ${howToSendAgain(this.#open.owner)}.`,
      );
    this.#posted = controls && { controls, wanted: "", at: 0 };
    this.#link = { store, collector: new Collector(this.#services, store, this.#open) };
    return this.#link;
  }

  /** While it holds a question it renews them unchanged, which tells the worker that the starter is still there. */
  async #post({ store, collector }: Link): Promise<Controls> {
    this.#updateWorkflow(collector);
    const wanted = controlsOf(this.#services, this.#open, collector);
    const [json, posted] = [JSON.stringify(wanted), this.#posted];
    const isAsked = collector.runs.some((agent) => collector.statusOf(agent)?.questions.length);
    const renewalMs = isAsked ? this.#services.setup.configuration.settings.workers.lostAfter / 4 : Infinity;
    if (posted?.wanted === json && Date.now() - posted.at < renewalMs) return posted.controls;
    // A write that fails may have been made all the same.
    if (posted) posted.wanted = "";
    const controls = { ...structuredClone(wanted), version: Math.max(Date.now(), (posted?.controls.version ?? 0) + 1) };
    await store.writeControls(controls);
    this.#posted = { controls, wanted: json, at: Date.now() };
    return controls;
  }

  #updateWorkflow(collector: Collector): void {
    const { ledger } = this.#services;
    const { owner, workflow } = this.#open;
    const [needs] = collector.runs.flatMap((agent) => (isLive(agent) && collector.statusOf(agent)?.needs) || []);
    const share = workflowShare(ledger.state, limitsIn(this.#services).budget, owner, needs);
    const change = {
      ...(!isDeepStrictEqual(share, workflow.share) && { share }),
      ...(!workflow.isClosing && this.#shouldClose && { isClosing: true }),
    };
    if (Object.keys(change).length > 0) ledger.commit([{ type: "workflow_changed", agent: owner.id, change }]);
  }

  async #windUp({ store, collector }: Link): Promise<void> {
    collector.cutShort();
    const { controls } = this.#posted ?? {};
    if (collector.runs.length > 0 || !controls) return;
    const hasEnded = await this.#monitor.send(controls).then(
      () => true,
      () => false,
    );
    await store.remove();
    // Temporal is away, and may still hand out runs. This tells their workers to drop them.
    if (!hasEnded) await store.writeControls(controls);
    this.#services.ledger.commit([{ type: "workflow_closed", agent: this.#open.owner.id }]);
  }
}
