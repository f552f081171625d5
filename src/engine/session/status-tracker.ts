// Keeps the surfaces told of what their status line shows.
import { isDeepStrictEqual } from "node:util";
import { type DurableEvent, mainOf, type Overview } from "../../protocol/index.ts";
import type { SessionServices } from "../fleet/index.ts";
import { promptTokens } from "../loop/index.ts";
import { overviewOf } from "./overview.ts";

export class StatusTracker {
  readonly #services: () => SessionServices;
  /** Unset until a surface has asked, which spares a headless run the work. */
  #told?: Overview;

  constructor(services: () => SessionServices) {
    this.#services = services;
  }

  current(): Overview {
    const services = this.#services();
    const main = mainOf(services.ledger.state);
    const config = services.agents.configFor(main);
    const context = services.ledger.contextOf(main.id);
    const contextUsed = context.messages.length > 0 ? promptTokens(config, context) / config.model.contextWindow : 0;
    this.#told = { ...overviewOf(services.setup, services.ledger.state, config.model.name), contextUsed };
    return this.#told;
  }

  notice(event: DurableEvent): void {
    const before = this.#told;
    const isOthers = "agent" in event && event.agent !== this.#services().ledger.state.mainId;
    if (!before || (isOthers && event.type !== "agent_backgrounded")) return;
    const overview = this.current();
    if (!isDeepStrictEqual(overview, before)) this.#services().ledger.publish({ type: "overview_changed", overview });
  }
}
