// Background sessions: whole sessions in processes of their own, each with an agent here that stands in for it.
import { type Agent, agentOf, finalTurnOf, isLive } from "../../../protocol/index.ts";
import { messageOf } from "../../../util/index.ts";
import type { Sessions } from "../../fleet/index.ts";
import type { Host } from "../../loop/index.ts";
import { NO_PANES, paneBackendIn } from "../../panes/index.ts";
import type { Rig } from "../../session/index.ts";
import { ChildSession } from "./child.ts";
import { Relay } from "./relay.ts";
import { overFacts, reportFacts, usageFacts } from "./report.ts";

export class BackgroundSessions implements Sessions {
  readonly #rig: Rig;
  /** For each stand-in, the end of its relay and of any cancelling. These take turns. */
  readonly #turns = new Map<string, Promise<unknown>>();

  constructor(rig: Rig) {
    this.#rig = rig;
  }

  whyNoPane(): string | undefined {
    if (!this.#rig.ledger.state.choices.teams) return "teams are off, until the user types /teams on";
    return paneBackendIn(this.#rig.setup.request.env) ? undefined : NO_PANES;
  }

  relay(host: Host): Promise<void> {
    return this.#inTurn(host.id, async () => {
      host.signal.throwIfAborted();
      const ending = await new Relay(this.#rig, host).run();
      host.commit(overFacts(agentOf(this.#rig.ledger.state, host.id)));
      host.end(ending);
    });
  }

  cancel(agent: Agent): void {
    const { ledger } = this.#rig;
    const child = new ChildSession(this.#rig, agent);
    const warn = (error: unknown) =>
      ledger.publish({
        type: "warning",
        text: `The session of ${agent.ref} could not be stopped: ${messageOf(error)}`,
      });
    // Once the commit that ended the run is through, and before the parent reads its evidence.
    Promise.resolve()
      .then(() => child.exists && ledger.commit(reportFacts(agent, child.read())))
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
      const line = await child.join();
      // Its process may end the moment that it has stopped.
      await line?.connection.request({ type: "input", text: "/stop" }).catch(() => {});
      await line?.connection.close();
      return line !== undefined;
    }
    if (!(await stopIfOpen()) && !finalTurnOf(child.read())) await child.launch(stopIfOpen);
    this.#rig.ledger.commit([...usageFacts(agent, child.read()), ...(isLive(agent) ? [] : overFacts(agent))]);
  }
}
