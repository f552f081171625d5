// An LRU cache with a time to live, in which concurrent callers share one load.
import { unlessAborted } from "../../util/index.ts";

interface CacheLimits<Value> {
  maxSize: number;
  ttlMs: number;
  sizeOf(value: Value): number;
}

interface PendingLoad<Value> {
  done: Promise<Value>;
  stop: AbortController;
  callers: number;
}

export class SharedCache<Value> {
  readonly #limits: CacheLimits<Value>;
  readonly #pending = new Map<string, PendingLoad<Value>>();
  /** Least recently used first. */
  readonly #entries = new Map<string, { value: Value; until: number }>();
  #size = 0;

  constructor(limits: CacheLimits<Value>) {
    this.#limits = limits;
  }

  /** The work stops only when its last caller has left. A failure is not kept. */
  async get(key: string, signal: AbortSignal, load: (signal: AbortSignal) => Promise<Value>): Promise<Value> {
    signal.throwIfAborted();
    const entry = this.#entries.get(key);
    if (entry && entry.until > Date.now()) {
      this.#store(key, entry.value, entry.until);
      return entry.value;
    }
    const pending = this.#pending.get(key) ?? this.#start(key, load);
    pending.callers++;
    try {
      return await unlessAborted(pending.done, signal);
    } finally {
      if (--pending.callers === 0) {
        this.#pending.delete(key);
        pending.stop.abort();
      }
    }
  }

  delete(key: string): void {
    const entry = this.#entries.get(key);
    if (entry) this.#size -= key.length + this.#limits.sizeOf(entry.value);
    this.#entries.delete(key);
  }

  #start(key: string, load: (signal: AbortSignal) => Promise<Value>): PendingLoad<Value> {
    const stop = new AbortController();
    const done = load(stop.signal).then((value) => {
      this.#store(key, value, Date.now() + this.#limits.ttlMs);
      return value;
    });
    const pending = { done, stop, callers: 0 };
    this.#pending.set(key, pending);
    return pending;
  }

  #store(key: string, value: Value, until: number): void {
    this.delete(key);
    this.#entries.set(key, { value, until });
    this.#size += key.length + this.#limits.sizeOf(value);
    for (const oldest of this.#entries.keys()) {
      if (this.#size <= this.#limits.maxSize) break;
      this.delete(oldest);
    }
  }
}
