import { optionsMatching } from "../../../display/index.ts";
import type { Menu, MenuOption } from "../../../protocol/index.ts";
import type { Key } from "../tty/keyboard.ts";
import { clean, joinFitting, wrapHanging } from "../tty/lines.ts";
import type { Size } from "../tty/renderer.ts";
import { bold, dim } from "../tty/style.ts";
import { Field } from "./field.ts";
import { Options } from "./options.ts";

const MAX_ROWS = 10;

/** A menu that has the keyboard until it calls `onClose` with the chosen option, if any. */
export class Picker {
  readonly #menu: Omit<Menu, "command">;
  readonly #onClose: (option?: MenuOption) => void;
  readonly #search = new Field();
  #options: Options;

  constructor(menu: Omit<Menu, "command">, onClose: (option?: MenuOption) => void) {
    this.#menu = menu;
    this.#onClose = onClose;
    this.#options = new Options(menu.options);
  }

  press(key: Key): void {
    if (key.name === "escape" || key.name === "ctrl+c") this.#onClose();
    else if (key.name === "enter" && this.#options.selected) this.#onClose(this.#options.selected);
    else if (!this.#options.move(key) && this.#menu.search) {
      this.#search.press(key);
      this.#options = new Options(optionsMatching(this.#menu, this.#search.value));
    }
  }

  draw({ width, height }: Size): string[] {
    const { title, search } = this.#menu;
    const rows = this.#options.draw(width, Math.max(1, Math.min(MAX_ROWS, height - 8)));
    return [
      dim("─".repeat(width)),
      ...wrapHanging("", bold(clean(title)), width),
      ...(search ? [this.#search.draw(width, "Type to search")] : []),
      ...(rows.length > 0 ? rows : [dim("  Nothing matches.")]),
      dim("─".repeat(width)),
      dim(joinFitting(["↑↓ move", "Enter choose", "Esc cancel"], width)),
    ];
  }
}
