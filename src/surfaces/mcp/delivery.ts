// Hands each result to the client once.
import type { RequestId } from "@modelcontextprotocol/server";
import { renderResults } from "../../display/index.ts";
import { type Agent, type FleetState, hasEnded, type ResultId } from "../../protocol/index.ts";
import { keyOf, type Receipts } from "./receipts.ts";

/** The characters of results in one reply. */
export const ROOM = 40_000;

/** A cancellation that comes this soon after a reply has crossed it, and the client has thrown the reply away. */
const CROSSING_MS = 5000;

export class Delivery {
  readonly #state: FleetState;
  readonly #receipts: Receipts;
  readonly #reserved = new Set<string>();
  readonly #justGiven = new Map<RequestId, ResultId[]>();

  constructor(state: FleetState, receipts: Receipts) {
    this.#state = state;
    this.#receipts = receipts;
  }

  /** The agent's runs, ended or not, whose result has yet to be given and is kept for no open call. */
  owed({ id: from, runs }: Agent): ResultId[] {
    return runs
      .flatMap(({ by, number }) => (by === "program" ? { from, run: number } : []))
      .filter((id) => !this.#receipts.has(id) && !this.#reserved.has(keyOf(id)));
  }

  ready(agent: Agent): ResultId[] {
    return this.owed(agent).filter(({ run }) => hasEnded(agent.runs[run - 1]?.status ?? "queued"));
  }

  /** Keeps a result from every other call while `wait` lasts. */
  async reserving<Outcome>(id: ResultId, wait: () => Promise<Outcome>): Promise<Outcome> {
    this.#reserved.add(keyOf(id));
    try {
      return await wait();
    } finally {
      this.#reserved.delete(keyOf(id));
    }
  }

  /** Gives as many as fit one reply. */
  give(ids: readonly ResultId[], request: RequestId): { texts: string[]; given: ResultId[] } {
    const due = ids.filter((id) => !this.#receipts.has(id));
    const texts = renderResults(this.#state, due, ROOM);
    const given = due.slice(0, texts.length);
    this.#receipts.record("given", given);
    this.#justGiven.set(request, given);
    setTimeout(() => this.#justGiven.delete(request), CROSSING_MS).unref();
    return { texts, given };
  }

  takeBack(request: RequestId): void {
    this.#receipts.record("returned", this.#justGiven.get(request) ?? []);
    this.#justGiven.delete(request);
  }
}
