// Hands events to the surfaces in order, outside the engine's own call stack, with deltas joined up.
import type { LiveEvent, SessionEvent } from "../../protocol/index.ts";

type Delta = Extract<LiveEvent, { type: `${string}_delta` }>;
type Listener = (event: SessionEvent) => void;

type Attendant = "person" | "starter" | "lately";

const DELTA_MS = 30;

const isDelta = (event: SessionEvent): event is Delta => event.type.endsWith("_delta");
const streamOf = (delta: Delta): string => (delta.type === "output_delta" ? delta.call : delta.type);

export class Broadcast {
  readonly #listeners = new Set<Listener>();
  /** Those that can have a question answered. */
  readonly #attended = new Map<Listener, Attendant>();
  readonly #queue: { event: SessionEvent; listeners: Listener[] }[] = [];
  /** Each agent's latest delta, which is still growing. */
  readonly #deltas = new Map<string, Delta>();
  #timer?: NodeJS.Timeout;
  #delivering = false;

  /** The listener gets what is sent from now on. */
  listen(listener: Listener, attendant?: Attendant): () => void {
    this.#listeners.add(listener);
    if (attendant) this.#attended.set(listener, attendant);
    return () => {
      this.#listeners.delete(listener);
      this.#attended.delete(listener);
    };
  }

  get isAttended(): boolean {
    return this.#attended.size > 0;
  }

  count(attendant: Attendant): number {
    return [...this.#attended.values()].filter((each) => each === attendant).length;
  }

  send(event: SessionEvent): void {
    const growing = "agent" in event ? this.#deltas.get(event.agent) : undefined;
    if (isDelta(event) && growing && streamOf(growing) === streamOf(event)) {
      growing.text += event.text;
      return;
    }
    if (growing) this.#release(growing);
    if (!isDelta(event)) {
      this.#enqueue(event);
      return;
    }
    this.#deltas.set(event.agent, event);
    this.#timer ??= setTimeout(() => this.flush(), DELTA_MS);
  }

  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    for (const delta of this.#deltas.values()) this.#release(delta);
    this.#deliver();
  }

  #release(delta: Delta): void {
    this.#deltas.delete(delta.agent);
    this.#enqueue(delta);
  }

  #enqueue(event: SessionEvent): void {
    if (this.#queue.push({ event, listeners: [...this.#listeners] }) === 1) queueMicrotask(() => this.#deliver());
  }

  #deliver(): void {
    if (this.#delivering) return;
    this.#delivering = true;
    try {
      // What a listener causes is appended, and reached by this same loop.
      for (const { event, listeners } of this.#queue) {
        for (const listener of listeners) if (this.#listeners.has(listener)) listener(event);
      }
    } finally {
      this.#queue.length = 0;
      this.#delivering = false;
    }
  }
}
