// An attempt's part of its workflow's budget. It is asked for again whenever the next request might pass it.
import { setTimeout as sleep } from "node:timers/promises";
import { checkPriced } from "../agents/index.ts";
import { hasRoomFor, type Lease, type LeaseRequest, safeCostOf } from "../cluster/index.ts";
import type { Worker } from "../fleet/index.ts";
import type { RunContext } from "../loop/index.ts";
import type { Model } from "../models/index.ts";
import { amountOf } from "../policy/index.ts";
import type { Assignment } from "./assignment.ts";

const RETRY_MS = 500;

export class LeaseHolder {
  /** The request that has been refused, while the run waits. */
  refused?: LeaseRequest;
  readonly #assignment: Assignment;
  /** The current lease. It is void once the workflow's `share` has changed. */
  #held?: Lease & { share: string };

  constructor(assignment: Assignment) {
    this.#assignment = assignment;
  }

  async lease(run: RunContext, model: Model, cost: Parameters<Worker["lease"]>[2]): Promise<void> {
    const { usage, longestReply } = run.state;
    const request = { position: this.#assignment.position, spent: amountOf(usage), longestReply, ...cost };
    if (await this.#tryFor(model, request)) return;
    this.refused = request;
    await run.wait({ on: "model", text: "room in the budget" }, async () => {
      do await sleep(RETRY_MS, undefined, { signal: run.signal });
      while (!(await this.#tryFor(model, request)));
      this.refused = undefined;
    });
  }

  async #tryFor(model: Model, request: LeaseRequest): Promise<boolean> {
    const { copy, askForLease } = this.#assignment;
    const { tokens = null, usd = null } = copy.controls?.share ?? {};
    if (tokens === null && usd === null) return true;
    checkPriced(model, usd);
    const [share, held, { spent }] = [`${tokens} ${usd}`, this.#held, request];
    const left = held?.share === share && {
      tokens: held.granted.tokens - spent.tokens,
      usd: held.granted.usd - spent.usd,
    };
    if (left && hasRoomFor(left, safeCostOf(request, Math.max(request.longestReply, held.longestReply)))) return true;
    // Temporal may be away. Then nothing is spent until it is back.
    const lease = await askForLease(request).catch(() => null);
    this.#held = lease ? { ...lease, share } : undefined;
    return lease !== null;
  }
}
