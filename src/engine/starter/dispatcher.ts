// Opens a session's workflows, and keeps a follower on each until it has closed.

import { type Agent, agentOf, isLive, liveChildren, refusal, runOf } from "../../protocol/index.ts";
import { type NamedStore, openStore, Temporal, tryStore, whyNoneFits } from "../cluster/index.ts";
import { type Fleet, type ItemStart, pauseEvents, type SessionServices, type Starter } from "../fleet/index.ts";
import type { RunContext } from "../loop/index.ts";
import { hasWorkers } from "../settings/index.ts";
import type { Cluster } from "./cluster.ts";
import { Follower } from "./follower.ts";
import { relay } from "./relay.ts";
import { openWorkflow, snapshotToSend } from "./upload.ts";

export class Dispatcher implements Starter {
  readonly #fleet: Fleet;
  readonly #services: SessionServices;
  /** By the map or agent whose workflow it follows. */
  readonly #followers = new Map<string, Follower>();
  readonly #open = new AbortController();
  readonly #cluster: Cluster;
  #store?: Promise<NamedStore>;
  #temporal?: Temporal;
  /** The test of the store that is under way, which calls that start agents together share. */
  #trial?: Promise<unknown>;

  constructor(fleet: Fleet) {
    const { request, configuration } = fleet.services.setup;
    const { workers } = configuration.settings;
    const told = new Set<string>();
    this.#fleet = fleet;
    this.#services = fleet.services;
    this.#cluster = {
      store: () => (this.#store ??= openStore(workers, request.env)),
      temporal: () => (this.#temporal ??= new Temporal(request, workers)),
      warn(text) {
        if (told.has(text)) return;
        told.add(text);
        fleet.services.ledger.publish({ type: "warning", text });
      },
      forgetWarning: (text) => told.delete(text),
    };
  }

  async check(parent: Agent, { model, needsFiles }: { model: string; needsFiles: boolean }): Promise<void> {
    const { configuration, models, isConfined } = this.#services.setup;
    if (isConfined) throw refusal("This chat has no shell, so it cannot use workers. Start a session in a project.");
    if (!hasWorkers(configuration.settings))
      throw refusal("No workers are configured. Add the workers setting to ~/.flotilla/config.yaml (docs/workers.md).");
    if (model === models.own?.name)
      throw refusal(`The model ${model} exists only in this process, so no worker has it. Name one as provider/id.`);
    this.#trial ??= this.#cluster
      .store()
      .then(tryStore)
      .finally(() => (this.#trial = undefined));
    const listWorkers = async () => this.#cluster.temporal().workers();
    const [workers] = await Promise.all([listWorkers(), this.#trial]);
    const unfit = whyNoneFits(workers, model);
    if (unfit) throw refusal(unfit);
    if (needsFiles) await snapshotToSend(this.#services, parent.id);
  }

  async relay(run: RunContext): Promise<void> {
    const { id, agent, record } = run;
    if (!agent.item && agent.workflow?.run !== record.number) {
      await run.until(() => !agent.workflow);
      await this.dispatch(run, [{ id, events: [] }]);
    }
    await relay(this.#services, run, () => this.#followers.get(agent.item?.map ?? id)?.statusOf(agent));
  }

  async dispatch(run: RunContext, items: Iterable<ItemStart>): Promise<void> {
    await openWorkflow(this.#services, this.#cluster, run, items);
    this.start();
  }

  async recall(map: Agent): Promise<void> {
    const { ledger, setup } = this.#services;
    const until = (condition: () => boolean, deadline?: number) =>
      ledger.waiters.until(condition, this.#open.signal, { deadline });
    if (isLive(map)) ledger.commit(pauseEvents(ledger.state, map));
    this.#fleet.start();
    // A command that is cut short would leave its outcome unknown.
    const isAtRest = () =>
      !this.isBehind(map) && liveChildren(ledger.state, map.id).every((item) => runOf(item).status === "paused");
    await until(isAtRest, Date.now() + setup.configuration.settings.workers.lostAfter);
    if (map.workflow) ledger.commit([{ type: "workflow_changed", agent: map.id, change: { isClosing: true } }]);
    await until(() => !map.workflow);
  }

  start(): void {
    const { state } = this.#services.ledger;
    for (const id of this.#open.signal.aborted ? [] : state.workflowOwnerIds) {
      const owner = agentOf(state, id);
      if (!owner.workflow || this.#followers.get(id)?.workflow === owner.workflow) continue;
      const follower = new Follower(this.#services, this.#cluster, { owner, workflow: owner.workflow });
      this.#followers.set(id, follower);
      void follower.done.then(() => this.#followers.get(id) === follower && this.#followers.delete(id));
    }
  }

  isBehind({ id, workflow }: Agent): boolean {
    return workflow !== undefined && (this.#followers.get(id)?.isBehind ?? true);
  }

  get isBusy(): boolean {
    return [...this.#followers.values()].some(({ isBusy }) => isBusy);
  }

  /** The workflows themselves go on. */
  async close(): Promise<void> {
    this.#open.abort(refusal("The session is closed."));
    await Promise.all([...this.#followers.values()].map((follower) => follower.stop()));
    await this.#temporal?.close();
  }
}
