import type { MenuOption } from "../../../protocol/index.ts";
import { oneLine } from "../../../text/index.ts";
import type { Key } from "../tty/keyboard.ts";
import { clip, pad, prefixLines, widthOf, wrapHanging } from "../tty/lines.ts";
import { accent, bold, dim, plain } from "../tty/style.ts";

const STEPS: Record<string, number> = { up: -1, down: 1, "ctrl+p": -1, "ctrl+n": 1, "ctrl+r": 1 };

/** The first of `size` rows that keep the selected one in sight, moving as little as it can from `first`. */
export const scrolled = (first: number, selected: number, size: number, count: number): number =>
  Math.max(0, Math.min(Math.max(first, selected - size + 1), selected, count - size));

/** A list to choose from with the arrow keys. */
export class Options {
  readonly #options: readonly MenuOption[];
  #index = 0;
  #first = 0;

  constructor(options: readonly MenuOption[]) {
    this.#options = options;
  }

  get selected(): MenuOption | undefined {
    return this.#options[this.#index];
  }

  /** False if the key is not one that moves. */
  move({ name }: Key): boolean {
    const [step, count] = [STEPS[name], this.#options.length];
    if (step && count > 0) this.#index = (this.#index + step + count) % count;
    return step !== undefined;
  }

  draw(width: number, most: number, isActive = true): string[] {
    const count = this.#options.length;
    this.#first = scrolled(this.#first, this.#index, most, count);
    const shown = this.#options.slice(this.#first, this.#first + most);
    const widest = (texts: string[]) => Math.max(0, ...texts.map((text) => widthOf(oneLine(text))));
    const detailWidth = widest(shown.map(({ detail = "" }) => detail));
    const column = Math.min(widest(shown.map(({ label }) => label)), Math.max(width / 2, width - detailWidth - 4));
    const rows = shown.flatMap((option) => {
      const [label, detail] = [oneLine(option.label, 500), oneLine(option.detail ?? "")];
      const isSelected = isActive && option === this.selected;
      const style = isSelected ? (text: string) => accent(bold(text)) : isActive ? plain : dim;
      const lead = isSelected ? accent("❯ ") : "  ";
      if (detail) return clip(`${lead}${style(pad(label, Math.floor(column)))}  ${dim(detail)}`, width);
      return isSelected
        ? prefixLines(
            lead,
            wrapHanging("", label, width - 2)
              .slice(0, 4)
              .map(style),
          )
        : clip(lead + style(label), width);
    });
    return count > most ? [...rows, dim(`  ${this.#index + 1} of ${count}`)] : rows;
  }
}
