// Tells a server that says too much from one that is merely busy.
import { formatCount } from "../../text/index.ts";
import { MB } from "../network/index.ts";

const WINDOW_MS = 10_000;
const MOST_BYTES = 256 * MB;
const MOST_NOISE = 20_000;
const LONGEST_MESSAGE = 16 * MB;

/** Each method returns whether the server may go on. */
export class Floodgate {
  readonly #onFlood: (cause: string) => void;
  #window = { start: 0, bytes: 0, noise: 0 };

  constructor(onFlood: (cause: string) => void) {
    this.#onFlood = onFlood;
  }

  /** `unfinished` is the size so far of the message that these bytes belong to. */
  bytes(count: number, unfinished = 0): boolean {
    const window = this.#now();
    window.bytes += count;
    if (unfinished > LONGEST_MESSAGE) return this.#shut(`it sent a message of more than ${LONGEST_MESSAGE / MB} MB`);
    return window.bytes <= MOST_BYTES || this.#shut(`it wrote more than ${MOST_BYTES / MB} MB within 10 s`);
  }

  /** One more line or message. Even real answers never come this fast. */
  message(): boolean {
    const window = this.#now();
    window.noise += 1;
    return window.noise <= MOST_NOISE || this.#shut(`it sent more than ${formatCount(MOST_NOISE)} lines within 10 s`);
  }

  #now() {
    if (Date.now() - this.#window.start > WINDOW_MS) this.#window = { start: Date.now(), bytes: 0, noise: 0 };
    return this.#window;
  }

  #shut(cause: string): false {
    this.#onFlood(cause);
    return false;
  }
}
