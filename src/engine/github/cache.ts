// Lets the whole fleet share a request while it is under way, and its answer for a while after.
import type { Answer } from "./http.ts";

const FRESH_MS = 10 * 60_000;
const MOST_BYTES = 64 * 1024 * 1024;

interface Flight {
  answer: Promise<Answer>;
  controller: AbortController;
  waiting: number;
}

export class Cache {
  readonly #flights = new Map<string, Flight>();
  /** The oldest comes first. */
  readonly #kept = new Map<string, { answer: Answer; expires: number }>();
  #bytes = 0;

  /** The request is given up only when everyone who waits for it has. */
  async get(key: string, signal: AbortSignal, load: (signal: AbortSignal) => Promise<Answer>): Promise<Answer> {
    signal.throwIfAborted();
    this.#trim();
    const kept = this.#kept.get(key);
    if (kept) return kept.answer;

    const flight = this.#flights.get(key) ?? this.#launch(key, load);
    flight.waiting++;
    let leave = () => {};
    try {
      return await new Promise<Answer>((resolve, reject) => {
        leave = () => reject(signal.reason);
        signal.addEventListener("abort", leave);
        flight.answer.then(resolve, reject);
      });
    } finally {
      signal.removeEventListener("abort", leave);
      if (--flight.waiting === 0) {
        this.#flights.delete(key);
        flight.controller.abort();
      }
    }
  }

  #launch(key: string, load: (signal: AbortSignal) => Promise<Answer>): Flight {
    const controller = new AbortController();
    const answer = load(controller.signal).then((loaded) => {
      if (loaded.status === 200 && !controller.signal.aborted) this.#keep(key, loaded);
      return loaded;
    });
    const flight = { answer, controller, waiting: 0 };
    this.#flights.set(key, flight);
    return flight;
  }

  #keep(key: string, answer: Answer): void {
    this.#kept.set(key, { answer, expires: Date.now() + FRESH_MS });
    this.#bytes += answer.body.length;
    this.#trim();
  }

  #trim(): void {
    for (const [key, { answer, expires }] of this.#kept) {
      if (this.#bytes <= MOST_BYTES && expires > Date.now()) return;
      this.#kept.delete(key);
      this.#bytes -= answer.body.length;
    }
  }
}
