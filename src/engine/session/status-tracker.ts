// Keeps the surfaces told of what their status line shows.
import { isDeepStrictEqual } from "node:util";
import { type DurableEvent, mainOf, type Overview } from "../../protocol/index.ts";
import { promptTokens } from "../loop/index.ts";
import type { Rig } from "./wiring.ts";

export class StatusTracker {
  readonly #rig: () => Rig;
  /** Unset until a surface has asked, which spares a headless run the work. */
  #told?: Overview;

  constructor(rig: () => Rig) {
    this.#rig = rig;
  }

  current(): Overview {
    const rig = this.#rig();
    const main = mainOf(rig.ledger.state);
    const config = rig.configFor(main);
    const context = rig.ledger.contextOf(main.id);
    const { maxConcurrent, budget } = rig.limits();
    const contextUsed = context.messages.length > 0 ? promptTokens(config, context) / config.model.contextWindow : 0;
    this.#told = { model: config.model.name, contextUsed, permissions: rig.permissions().mode, maxConcurrent, budget };
    return this.#told;
  }

  notice(event: DurableEvent): void {
    const before = this.#told;
    const isOthers = "agent" in event && event.agent !== this.#rig().ledger.state.mainId;
    if (!before || (isOthers && event.type !== "agent_backgrounded")) return;
    const overview = this.current();
    if (!isDeepStrictEqual(overview, before)) this.#rig().ledger.publish({ type: "overview_changed", overview });
  }
}
