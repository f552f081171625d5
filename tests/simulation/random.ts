/** All the chance in a run comes from one of these, so a seed always plays out the same way. */
export class Random {
  #state: number;

  constructor(seed: number) {
    this.#state = seed;
  }

  /** From 0 up to 1, by Mulberry32. */
  next(): number {
    this.#state = (this.#state + 0x6d2b79f5) | 0;
    let bits = Math.imul(this.#state ^ (this.#state >>> 15), this.#state | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
  }

  between(least: number, most: number): number {
    return least + Math.floor(this.next() * (most - least + 1));
  }

  chance(probability: number): boolean {
    return this.next() < probability;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.between(0, items.length - 1)];
  }

  weighted<Key extends string>(weights: Record<Key, number>): Key {
    return this.pick((Object.keys(weights) as Key[]).flatMap((key) => Array<Key>(weights[key]).fill(key)));
  }

  uuid(): string {
    const digits = (length: number) => Array.from({ length }, () => this.between(0, 15).toString(16)).join("");
    return [8, 4, 4, 4, 12].map(digits).join("-");
  }
}
