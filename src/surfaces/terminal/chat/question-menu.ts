// One question or approval as a menu.
import { answersTo, type MenuOption, type Question } from "../../../protocol/index.ts";
import { isDiff } from "../../../text/index.ts";
import { Options } from "../controls/options.ts";
import { drawDiff } from "../page/diff.ts";
import type { Key } from "../tty/keyboard.ts";
import { showControls, wrapHanging } from "../tty/lines.ts";
import type { Size } from "../tty/renderer.ts";
import { attention, bold, dim } from "../tty/style.ts";

const MAX_OPTIONS = 6;
const MIN_SCROLLED = 4;

interface Body {
  text: string[];
  detail: string[];
}

interface MenuProps {
  title: string;
  hint: string;
  /** The arrow keys move it. */
  isActive: boolean;
}

export class QuestionMenu {
  readonly question: Question;
  readonly #options: Options;
  #scroll = 0;
  #page = 1;
  #body?: Body & { width: number };

  constructor(question: Question) {
    this.question = question;
    this.#options = new Options(optionsOf(question));
  }

  /** Undefined where the selected option is to answer in words. */
  get answer(): string | undefined {
    return this.#options.selected?.value;
  }

  /** False if the key neither moves nor scrolls. */
  move(key: Key): boolean {
    if (key.name !== "pageUp" && key.name !== "pageDown") return this.#options.move(key);
    this.#scroll += key.name === "pageUp" ? -this.#page : this.#page;
    return true;
  }

  draw({ width, height }: Size, { title, hint, isActive }: MenuProps): string[] {
    const menu = this.#options.draw(width, Math.max(2, Math.min(MAX_OPTIONS, height - 7)), isActive);
    return ["", title, ...this.#window(width, Math.max(2, height - menu.length - 3)), ...menu, dim(`  ${hint}`)];
  }

  #window(width: number, room: number): string[] {
    if (this.#body?.width !== width) this.#body = { width, ...drawBody(this.question, width - 2) };
    const { text, detail } = this.#body;
    // What is asked stays in sight while its detail scrolls, if that leaves room.
    const pinned = text.length <= room - MIN_SCROLLED ? text : [];
    const lines = pinned.length > 0 ? detail : [...text, ...detail];
    const scrolls = pinned.length + lines.length > room;
    this.#page = room - pinned.length - Number(scrolls);
    this.#scroll = Math.max(0, Math.min(this.#scroll, lines.length - this.#page));
    const visible = lines.slice(this.#scroll, this.#scroll + this.#page);
    const position = `Lines ${this.#scroll + 1}-${this.#scroll + visible.length} of ${lines.length} · PgUp PgDn scroll`;
    return [...pinned, ...visible, ...(scrolls ? [attention(position)] : [])].map((line) => `  ${line}`);
  }
}

function drawBody({ text, detail = "" }: Question, width: number): Body {
  const drawn = isDiff(detail)
    ? drawDiff(showControls(detail.replace(/\r$/gm, "")), width, true)
    : wrapHanging("", showControls(detail), width - 2).map((line) => dim("│ ") + bold(line));
  return { text: wrapHanging("", showControls(text), width), detail: detail ? drawn : [] };
}

const optionsOf = (question: Question): MenuOption[] => [
  ...answersTo(question),
  { label: question.kind === "question" ? "Answer in your own words" : "No, and say why" },
];
