// Runs the usual loop in an attempt's session, until the run ends or gives up its slot.
import { type Agent, agentOf, isLive, rootOf, runOf } from "../../protocol/index.ts";
import { oneLine } from "../../text/index.ts";
import type { Parking } from "../cluster/index.ts";
import { noteTo } from "../journal/index.ts";
import { endRun } from "../loop/index.ts";
import type { Wiring } from "../session/index.ts";
import type { Assignment } from "./assignment.ts";
import { FENCED } from "./checkpoint-log.ts";
import { Checkpointer } from "./checkpointer.ts";
import { afterRefusedKey } from "./keys.ts";
import { LeaseHolder } from "./lease.ts";
import { closeSession, openSession, restoreFiles, whySetupIsDenied } from "./session.ts";
import { Steering } from "./steering.ts";

/** A store that is always slow must not stop all commands. */
const MAX_CONFIRMATIONS = 3;
const LOST_CHANGES = "You go on in a fresh copy of your files, and some of your changes could not be brought along:";

export class Attempt {
  readonly #assignment: Assignment;
  readonly #leaseHolder: LeaseHolder;
  #parts?: { checkpointer: Checkpointer; steering: Steering };

  constructor(assignment: Assignment) {
    this.#assignment = assignment;
    this.#leaseHolder = new LeaseHolder(assignment);
  }

  /** Resolves once the last checkpoint is stored, with why it gave up its slot if it has not ended. */
  async run(): Promise<Parking> {
    const { copy, manifest, task, lost, machine } = this.#assignment;
    const wiring: Wiring = openSession(this.#assignment, {
      borrowed: manifest.base && (await copy.workspace(manifest.base.objectFormat)),
      root: () => rootOf(wiring.ledger.state, task.agent),
      checkpoint: (before) => this.#checkpoint(before),
      lease: (run, model, cost) => this.#leaseHolder.lease(run, model, cost),
    });
    const agent = agentOf(wiring.ledger.state, task.agent);
    const tick = () => void this.#tick().catch((error: unknown) => lost.abort(error));
    wiring.ledger.onFault = (error) => lost.abort(error);
    wiring.ledger.broadcast.listen((event) => event.type === "warning" && machine.warn(event.text));
    try {
      copy.listeners.add(tick);
      return await this.#work(wiring, agent);
    } finally {
      copy.listeners.delete(tick);
      this.#parts = undefined;
      lost.abort(FENCED);
      await closeSession(wiring);
    }
  }

  async #work(wiring: Wiring, agent: Agent): Promise<Parking> {
    const { log, lost, machine } = this.#assignment;
    const { ledger, fleet, workspaces, mcp } = wiring;
    const checkpointer = new Checkpointer(wiring, agent, log, await restoreFiles(this.#assignment, wiring));
    const steering = new Steering(this.#assignment, wiring, agent);
    this.#parts = { checkpointer, steering };
    ledger.onEvent = (event) => {
      fleet.notice(event);
      checkpointer.notice(event);
    };
    // At once, so that no call that waits for a checkpoint goes on.
    lost.signal.addEventListener("abort", () => fleet.close());
    const { leftOut = [] } = log.status;
    if (leftOut.length > 0) ledger.commit([noteTo(agent.id, `${LOST_CHANGES} ${oneLine(leftOut.join("; "), 2000)}.`)]);
    steering.apply();
    const reason = whySetupIsDenied(wiring, agent.id);
    if (reason) endRun(ledger, agent, { status: "failed", reason, result: null });
    mcp.startSoon(machine.warn);
    fleet.start();
    await ledger.waiters.until(() => !isLive(agent) || runOf(agent).status === "paused", lost.signal);
    this.#parts = undefined;
    const why = isLive(agent) ? "ended when its agent left its worker" : "ended with its agent";
    await Promise.all([fleet.close(), workspaces.jobs.stopAll(why)]);
    const needs = isLive(agent) ? this.#leaseHolder.refused : undefined;
    checkpointer.needs = needs?.least;
    const instead = await afterRefusedKey(machine, agent, log.status);
    await this.#readControls();
    await checkpointer.store({ isLast: true, instead });
    return { version: steering.version, isAsking: steering.hasParkedToAsk, needs };
  }

  async #checkpoint(before: "step" | "effect"): Promise<void> {
    const { lost } = this.#assignment;
    try {
      // A frozen worker learns here that all is over, before it would put a key into a store that has been cleaned.
      await Promise.all([this.#readControls(), before === "step" && this.#exchangeRateLimits()]);
      this.#parts?.steering.apply();
      await this.#parts?.checkpointer.store({ isBetweenCalls: true });
      if (before === "effect") await this.#confirmOwnership();
    } catch (error) {
      lost.abort(error);
    }
    lost.signal.throwIfAborted();
  }

  /** The store's confirmation may come long after the write, as over a link that was cut, and so may this answer. */
  async #confirmOwnership(): Promise<void> {
    const { log, lostAfterMs } = this.#assignment;
    for (let tries = MAX_CONFIRMATIONS; tries > 0; tries--) {
      const askedAt = Date.now();
      // Cleaning frees the numbers that are the fence, and the controls go with them.
      await Promise.all([log.throwIfOvertaken(), this.#readControls()]);
      if (Date.now() - askedAt < lostAfterMs / 2) return;
    }
  }

  async #readControls(): Promise<void> {
    const { copy, store } = this.#assignment;
    copy.note(await store.readControls());
    this.#throwIfOver();
  }

  #throwIfOver(): void {
    const { copy, position, lost } = this.#assignment;
    if (copy.controls?.isOver || copy.controls?.runs[position]?.isStopped) throw FENCED;
    lost.signal.throwIfAborted();
  }

  async #exchangeRateLimits(): Promise<void> {
    const { machine, manifest } = this.#assignment;
    await machine.rateLimits.exchange(machine.setup.models.inUse(manifest.model));
  }

  /** Whenever the controls have been polled. It shows the starter how a long step is going. */
  async #tick(): Promise<void> {
    this.#throwIfOver();
    if (!this.#parts) return;
    const { checkpointer, steering } = this.#parts;
    void this.#exchangeRateLimits();
    steering.apply();
    steering.parkIfWaiting(this.#leaseHolder.refused !== undefined);
    checkpointer.needs = this.#leaseHolder.refused?.least;
    if (checkpointer.isIdle) await checkpointer.store();
  }
}
