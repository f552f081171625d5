const CACHE_LIFE_MS = 5 * 60_000;
const MAX_WAIT_MS = 5000;

/** Lets one request write a shared prefix to the provider's cache, so that its siblings read it instead of each paying to write. */
export class WarmUp {
  readonly #prefixes = new Map<string, { usedAt: number; written: Promise<void> }>();

  /** Resolves when the request may go. Call the result once it has begun to answer, or has failed. */
  async enter(prefix: string): Promise<() => void> {
    const known = this.#prefixes.get(prefix);
    if (known && Date.now() - known.usedAt < CACHE_LIFE_MS) {
      known.usedAt = Date.now();
      await known.written;
      return () => {};
    }
    let open = () => {};
    const written = new Promise<void>((resolve) => {
      open = resolve;
      setTimeout(resolve, MAX_WAIT_MS).unref();
    });
    this.#prefixes.set(prefix, { usedAt: Date.now(), written });
    return open;
  }
}
