// Limits how much an MCP server may send, so that a runaway one cannot exhaust memory or CPU.
import { formatCount } from "../../text/index.ts";
import { MB } from "../network/index.ts";

const WINDOW_MS = 10_000;
const MAX_BYTES = 256 * MB;
const MAX_MESSAGES = 20_000;
const MAX_MESSAGE_BYTES = 16 * MB;

/** Each method returns false once a limit is exceeded. */
export class OutputLimiter {
  readonly #onExceeded: (cause: string) => void;
  #window = { start: 0, bytes: 0, messages: 0 };

  constructor(onExceeded: (cause: string) => void) {
    this.#onExceeded = onExceeded;
  }

  /** `unfinished` is the size so far of the message that these bytes belong to. */
  bytes(count: number, unfinished = 0): boolean {
    const window = this.#currentWindow();
    window.bytes += count;
    if (unfinished > MAX_MESSAGE_BYTES)
      return this.#reject(`it sent a message of more than ${MAX_MESSAGE_BYTES / MB} MB`);
    return window.bytes <= MAX_BYTES || this.#reject(`it wrote more than ${MAX_BYTES / MB} MB within 10 s`);
  }

  /** Counts a line or message. The limit is far above what a working server sends. */
  message(): boolean {
    const window = this.#currentWindow();
    window.messages += 1;
    return (
      window.messages <= MAX_MESSAGES ||
      this.#reject(`it sent more than ${formatCount(MAX_MESSAGES)} lines within 10 s`)
    );
  }

  #currentWindow() {
    if (Date.now() - this.#window.start > WINDOW_MS) this.#window = { start: Date.now(), bytes: 0, messages: 0 };
    return this.#window;
  }

  #reject(cause: string): false {
    this.#onExceeded(cause);
    return false;
  }
}
