// Shares cool-downs through the store, so that a rate limit which one worker meets slows them all.
import type { Store } from "../cluster/index.ts";
import { digest } from "../loop/index.ts";
import type { Model } from "../models/index.ts";

/** Two ends that are this close are those of the same cool-down. */
const SLACK_MS = 100;
/** In case a machine's clock is far ahead. */
const LONGEST_MS = 15 * 60_000;
const CAUSE = "another worker has met a rate limit";

export class RateLimits {
  readonly #store: Store;
  /** The exchange under way, for each model that runs have used. */
  readonly #exchanges = new Map<Model, Promise<void> | undefined>();

  constructor(store: Store) {
    this.#store = store;
  }

  /** Tells the others of this worker's cool-down, or takes on theirs, whichever ends later. */
  exchange(model: Model): Promise<void> {
    if (!this.#exchanges.has(model)) model.limiter.onChange(() => ownCoolDownOf(model) && this.exchange(model));
    // A store that is away holds up every run anyway.
    const exchange =
      this.#exchanges.get(model) ??
      this.#exchangeNow(model)
        .catch(() => {})
        .finally(() => this.#exchanges.set(model, undefined));
    this.#exchanges.set(model, exchange);
    return exchange;
  }

  async #exchangeNow(model: Model): Promise<void> {
    const folder = `rate-limit-${digest(model.name)}`;
    const stored = Number((await this.#store.read(`${folder}/until`)) ?? 0);
    const [own, now] = [ownCoolDownOf(model) ?? 0, Date.now()];
    if (own > stored + SLACK_MS) await this.#store.write(`${folder}/until`, Buffer.from(String(Math.round(own))));
    else if (stored > Math.max(now, model.limiter.coolingUntil ?? 0) + SLACK_MS)
      model.limiter.coolDownFor(Math.min(stored - now, LONGEST_MS), CAUSE);
    else if (stored > 0 && stored < now + SLACK_MS) await this.#store.remove(folder);
  }
}

/** An outage may be this machine's alone. */
const ownCoolDownOf = ({ limiter: { coolingUntil, disruption } }: Model): number | undefined =>
  disruption?.isOutage ? undefined : coolingUntil;
