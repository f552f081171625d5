// Hands each result to the client once.
import type { RequestId } from "@modelcontextprotocol/server";
import { renderResults } from "../../display/index.ts";
import { type Agent, type FleetState, hasEnded, type ResultId } from "../../protocol/index.ts";
import { keyOf, type Receipts } from "./receipts.ts";

/** The characters of results in one reply. */
export const MAX_REPLY_CHARACTERS = 40_000;

/** A cancellation this soon after a reply was sent before the reply arrived, so the client has discarded the reply. */
const LATE_CANCEL_MS = 5000;

export class Delivery {
  readonly #state: FleetState;
  readonly #receipts: Receipts;
  readonly #reserved = new Set<string>();
  readonly #justDelivered = new Map<RequestId, ResultId[]>();

  constructor(state: FleetState, receipts: Receipts) {
    this.#state = state;
    this.#receipts = receipts;
  }

  /** The agent's runs, ended or not, whose result is neither delivered nor reserved by an open call. */
  undelivered({ id: from, runs }: Agent): ResultId[] {
    return runs
      .flatMap(({ by, number }) => (by === "program" ? { from, run: number } : []))
      .filter((id) => !this.#receipts.has(id) && !this.#reserved.has(keyOf(id)));
  }

  ready(agent: Agent): ResultId[] {
    return this.undelivered(agent).filter(({ run }) => hasEnded(agent.runs[run - 1]?.status ?? "queued"));
  }

  /** Reserves a result for one call while `wait` lasts. */
  async reserving<Outcome>(id: ResultId, wait: () => Promise<Outcome>): Promise<Outcome> {
    this.#reserved.add(keyOf(id));
    try {
      return await wait();
    } finally {
      this.#reserved.delete(keyOf(id));
    }
  }

  /** Delivers as many results as fit in one reply. */
  deliver(ids: readonly ResultId[], request: RequestId): { texts: string[]; given: ResultId[] } {
    const due = ids.filter((id) => !this.#receipts.has(id));
    const texts = renderResults(this.#state, due, MAX_REPLY_CHARACTERS);
    const given = due.slice(0, texts.length);
    this.#receipts.record("given", given);
    this.#justDelivered.set(request, given);
    setTimeout(() => this.#justDelivered.delete(request), LATE_CANCEL_MS).unref();
    return { texts, given };
  }

  undoDelivery(request: RequestId): void {
    this.#receipts.record("returned", this.#justDelivered.get(request) ?? []);
    this.#justDelivered.delete(request);
  }
}
