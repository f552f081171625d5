// Results that many callers want: made once, kept for a while, and within a size.
import { unlessAborted } from "../../util/index.ts";

interface CacheLimits<Value> {
  mostSize: number;
  keepMs: number;
  sizeOf(value: Value): number;
}

interface Making<Value> {
  done: Promise<Value>;
  stop: AbortController;
  callers: number;
}

export class SharedCache<Value> {
  readonly #limits: CacheLimits<Value>;
  readonly #making = new Map<string, Making<Value>>();
  /** Least recently used first. */
  readonly #kept = new Map<string, { value: Value; until: number }>();
  #size = 0;

  constructor(limits: CacheLimits<Value>) {
    this.#limits = limits;
  }

  /** The work stops only when its last caller has left. A failure is not kept. */
  async get(key: string, signal: AbortSignal, make: (signal: AbortSignal) => Promise<Value>): Promise<Value> {
    signal.throwIfAborted();
    const kept = this.#kept.get(key);
    if (kept && kept.until > Date.now()) {
      this.#keep(key, kept.value, kept.until);
      return kept.value;
    }
    const making = this.#making.get(key) ?? this.#start(key, make);
    making.callers++;
    try {
      return await unlessAborted(making.done, signal);
    } finally {
      if (--making.callers === 0) {
        this.#making.delete(key);
        making.stop.abort();
      }
    }
  }

  forget(key: string): void {
    const kept = this.#kept.get(key);
    if (kept) this.#size -= key.length + this.#limits.sizeOf(kept.value);
    this.#kept.delete(key);
  }

  #start(key: string, make: (signal: AbortSignal) => Promise<Value>): Making<Value> {
    const stop = new AbortController();
    const done = make(stop.signal).then((value) => {
      this.#keep(key, value, Date.now() + this.#limits.keepMs);
      return value;
    });
    const making = { done, stop, callers: 0 };
    this.#making.set(key, making);
    return making;
  }

  #keep(key: string, value: Value, until: number): void {
    this.forget(key);
    this.#kept.set(key, { value, until });
    this.#size += key.length + this.#limits.sizeOf(value);
    for (const oldest of this.#kept.keys()) {
      if (this.#size <= this.#limits.mostSize) break;
      this.forget(oldest);
    }
  }
}
