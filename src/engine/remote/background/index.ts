// Background sessions: whole sessions in processes of their own, each listed here as a sub-agent, its proxy.
import { type Agent, finalTurnOf, isLive } from "../../../protocol/index.ts";
import { messageOf } from "../../../util/index.ts";
import type { Relays, SessionServices } from "../../fleet/index.ts";
import type { RunContext } from "../../loop/index.ts";
import { ChildSession } from "./child.ts";
import { Relay } from "./relay.ts";
import { overEvents, reportEvents, usageEvents } from "./report.ts";

export class BackgroundSessions implements Relays {
  readonly #services: SessionServices;
  /** For each proxy, the end of its relay and of any cancelling. These take turns. */
  readonly #turns = new Map<string, Promise<unknown>>();

  constructor(services: SessionServices) {
    this.#services = services;
  }

  relay(run: RunContext): Promise<void> {
    return this.#inTurn(run.id, async () => {
      run.signal.throwIfAborted();
      const ending = await new Relay(this.#services, run).follow();
      run.commit(overEvents(run.agent));
      run.end(ending);
    });
  }

  cancel(agent: Agent): void {
    const { ledger } = this.#services;
    const child = new ChildSession(this.#services, agent);
    const warn = (error: unknown) =>
      ledger.publish({
        type: "warning",
        text: `The session of ${agent.ref} could not be stopped: ${messageOf(error)}`,
      });
    // Once the commit that ended the run is through, and before the parent reads its evidence.
    Promise.resolve()
      .then(() => child.exists && ledger.commit(reportEvents(agent, child.read())))
      .catch(warn);
    this.#inTurn(agent.id, () => this.#stop(agent, child)).catch(warn);
  }

  /** The sessions themselves go on. */
  async close(): Promise<void> {
    await Promise.all(this.#turns.values());
  }

  #inTurn(id: string, work: () => Promise<void>): Promise<void> {
    const done = Promise.resolve(this.#turns.get(id)).then(work);
    this.#turns.set(
      id,
      done.catch(() => {}),
    );
    return done;
  }

  /** One whose process has died is opened for this, so that its commands end and it never goes on by itself. */
  async #stop(agent: Agent, child: ChildSession): Promise<void> {
    if (!child.exists) return;
    async function stopIfOpen(): Promise<boolean> {
      const joined = await child.join();
      // Its process may end the moment that it has stopped.
      await joined?.connection.request({ type: "input", text: "/stop" }).catch(() => {});
      await joined?.connection.close();
      return joined !== undefined;
    }
    if (!(await stopIfOpen()) && !finalTurnOf(child.read())) await child.launch(stopIfOpen);
    this.#services.ledger.commit([...usageEvents(agent, child.read()), ...(isLive(agent) ? [] : overEvents(agent))]);
  }
}
