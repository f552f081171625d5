import { CURSOR_MARKER, Input } from "@earendil-works/pi-tui";
import type { Key } from "../tty/keyboard.ts";
import { accent, dim } from "../tty/style.ts";

const MAX_LENGTH = 2000;

export interface FieldOptions {
  secret?: boolean;
  value?: string;
}

/** One line to type in. */
export class Field {
  readonly #input = new Input({ prompt: "" });
  readonly #isSecret: boolean;

  constructor({ secret = false, value = "" }: FieldOptions = {}) {
    this.#isSecret = secret;
    this.#input.focused = true;
    if (value) this.#input.handleInput(value);
  }

  get value(): string {
    return this.#input.getValue().trim();
  }

  press({ data }: Key): void {
    this.#input.handleInput(data);
    this.#input.setValue(this.#input.getValue().slice(0, MAX_LENGTH));
  }

  draw(width: number, placeholder = ""): string {
    const { length } = this.#input.getValue();
    if (length === 0) return accent("› ") + CURSOR_MARKER + dim(placeholder);
    if (this.#isSecret) return accent("› ") + "•".repeat(Math.min(length, Math.max(1, width - 4))) + CURSOR_MARKER;
    return accent("› ") + this.#input.render(width - 2).join("");
  }
}
