// Loads the starter's side of remote runs when one is first needed.
import type { Agent } from "../../protocol/index.ts";
import type { Fleet, ItemStart, Starter } from "../fleet/index.ts";
import type { RunContext } from "../loop/index.ts";

export class LazyStarter implements Starter {
  readonly #fleet: () => Fleet;
  #loading?: Promise<Starter>;
  #loaded?: Starter;

  constructor(fleet: () => Fleet) {
    this.#fleet = fleet;
  }

  async check(...args: Parameters<Starter["check"]>): Promise<void> {
    await (await this.#load()).check(...args);
  }

  async relay(run: RunContext): Promise<void> {
    await (await this.#load()).relay(run);
  }

  async dispatch(map: RunContext, items: Iterable<ItemStart>): Promise<void> {
    await (await this.#load()).dispatch(map, items);
  }

  async recall(map: Agent): Promise<void> {
    await (await this.#load()).recall(map);
  }

  start(): void {
    const { state, onFault } = this.#fleet().services.ledger;
    if (state.workflowOwnerIds.length > 0) this.#load().then((starter) => starter.start(), onFault);
  }

  isBehind(owner: Agent): boolean {
    return this.#loaded?.isBehind(owner) ?? true;
  }

  get isBusy(): boolean {
    return this.#loaded?.isBusy ?? this.#loading !== undefined;
  }

  async close(): Promise<void> {
    await (await this.#loading)?.close();
  }

  #load(): Promise<Starter> {
    this.#loading ??= import("../starter/index.ts").then(({ Dispatcher }) => {
      this.#loaded = new Dispatcher(this.#fleet());
      return this.#loaded;
    });
    return this.#loading;
  }
}
