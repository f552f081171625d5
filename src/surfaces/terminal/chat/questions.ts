// Questions and approvals, one at a time above the prompt.
import { agentOf, type FleetState, labelOf, type MenuOption, type Question } from "../../../protocol/index.ts";
import { Options } from "../controls/options.ts";
import { drawDiff, isDiff } from "../page/diff.ts";
import type { Key } from "../tty/keyboard.ts";
import { clip, exposed, hang, joinFitting, spread } from "../tty/lines.ts";
import type { Size } from "../tty/painter.ts";
import { attention, bold, dim } from "../tty/style.ts";

/** A menu takes no key until it has been in sight, and the editor at rest, for this long. */
const ARMS_AFTER_MS = 500;
const MOST_OPTIONS = 6;
const LEAST_SCROLLED = 4;
const EXPLAIN = { label: "No, and say why" };

interface Body {
  text: string[];
  detail: string[];
}

interface Shown {
  question: Question;
  options: Options;
  /** What is typed is its answer. */
  takesText: boolean;
  scroll: number;
  page: number;
  body?: Body & { width: number };
}

export class Questions {
  readonly #state: FleetState;
  readonly #answer: (question: Question, text: string) => void;
  #shown?: Shown;
  #armsAt = 0;
  #isAside = false;

  constructor(state: FleetState, answer: (question: Question, text: string) => void) {
    this.#state = state;
    this.#answer = answer;
  }

  get waiting(): Question[] {
    return Object.values(this.#state.questions).filter(({ to }) => to === "person");
  }

  /** The question that what is being typed will answer. */
  get addressee(): Question | undefined {
    return this.#shown?.takesText ? this.#shown.question : undefined;
  }

  /** The user has put the question off. */
  get isAside(): boolean {
    return this.#isAside;
  }

  get staleInMs(): number {
    return this.#shown && Date.now() < this.#armsAt ? this.#armsAt - Date.now() : Infinity;
  }

  /** Keys have gone elsewhere, and more may be on their way. */
  holdOff(): void {
    this.#armsAt = Date.now() + ARMS_AFTER_MS;
  }

  /** A key at an empty prompt. False if it is not for the menu. */
  claim(key: Key): boolean {
    const shown = this.#shown;
    if (!shown) return false;
    const { question, options } = shown;
    if (this.#isAside) {
      this.#isAside = key.name !== "tab";
      return !this.#isAside;
    }
    if (Date.now() < this.#armsAt) return false;
    if (key.text !== undefined) shown.takesText ||= question.kind === "question";
    else if (key.name === "pageUp" || key.name === "pageDown")
      shown.scroll += key.name === "pageUp" ? -shown.page : shown.page;
    else if (key.name === "escape") return this.#escape(shown);
    else if (key.name === "enter" && options.selected === EXPLAIN) shown.takesText = true;
    else if (key.name === "enter" && options.selected?.value) this.#answer(question, options.selected.value);
    else if (options.move(key)) shown.takesText = false;
    else return false;
    return key.text === undefined;
  }

  /** `isReachable` while the prompt is empty and has the keyboard. */
  draw({ width, height }: Size, isReachable: boolean): string[] {
    const shown = this.#current();
    if (!shown) return [];
    const { question, options, takesText } = shown;
    const count = this.waiting.length;
    const asker = labelOf(agentOf(this.#state, question.agent)).replace(/^the/, "The");
    const title = attention(bold(`? ${asker} ${question.kind === "approval" ? "needs approval" : "asks"}`));
    const head = spread(title, count > 1 ? attention(`1 of ${count}`) : "", width);
    if (this.#isAside) return ["", spread(title, dim(`${count > 1 ? `1 of ${count} · ` : ""}Tab shows it`), width)];

    const isArmed = isReachable && Date.now() >= this.#armsAt;
    const menu = options.draw(width, Math.max(2, Math.min(MOST_OPTIONS, height - 7)), isArmed);
    const body = this.#window(shown, width, Math.max(2, height - menu.length - 3));
    const isMain = question.agent === this.#state.mainId;
    const hints = [
      ...(menu.length > 0 ? ["↑↓ move", "Enter choose"] : []),
      ...(question.kind === "question" ? [menu.length > 0 ? "or type an answer" : "Type your answer"] : []),
      isMain ? "Esc interrupt" : "Esc later",
    ];
    const idle = isReachable || takesText ? "" : "It takes keys once the prompt is empty and selected";
    return ["", head, ...body, ...menu, dim(`  ${isArmed ? joinFitting(hints, width - 2) : clip(idle, width - 2)}`)];
  }

  #escape(shown: Shown): boolean {
    if (shown.takesText && shown.question.kind === "approval") shown.takesText = false;
    else if (shown.question.agent === this.#state.mainId) return false;
    else [this.#isAside, shown.takesText] = [true, false];
    return true;
  }

  #current(): Shown | undefined {
    const [question] = this.waiting;
    if (question !== this.#shown?.question) {
      this.#shown = question && {
        question,
        options: new Options(optionsOf(question)),
        takesText: false,
        scroll: 0,
        page: 1,
      };
      this.#isAside = false;
      this.holdOff();
    }
    return this.#shown;
  }

  #window(shown: Shown, width: number, room: number): string[] {
    if (shown.body?.width !== width) shown.body = { width, ...drawBody(shown.question, width - 2) };
    const { text, detail } = shown.body;
    // What is asked stays in sight while its detail scrolls, if that leaves room.
    const pinned = text.length <= room - LEAST_SCROLLED ? text : [];
    const lines = pinned.length > 0 ? detail : [...text, ...detail];
    const scrolls = pinned.length + lines.length > room;
    shown.page = room - pinned.length - Number(scrolls);
    shown.scroll = Math.max(0, Math.min(shown.scroll, lines.length - shown.page));
    const visible = lines.slice(shown.scroll, shown.scroll + shown.page);
    const place = `Lines ${shown.scroll + 1}-${shown.scroll + visible.length} of ${lines.length} · PgUp PgDn scroll`;
    return [...pinned, ...visible, ...(scrolls ? [attention(place)] : [])].map((line) => `  ${line}`);
  }
}

function drawBody({ text, detail = "" }: Question, width: number): Body {
  const drawn = isDiff(detail)
    ? drawDiff(exposed(detail.replace(/\r$/gm, "")), width, true)
    : hang("", exposed(detail), width - 2).map((line) => dim("│ ") + bold(line));
  return { text: hang("", exposed(text), width), detail: detail ? drawn : [] };
}

function optionsOf({ kind, options, rules = [] }: Question): MenuOption[] {
  if (kind === "question") return options.map((option) => ({ value: option, label: option }));
  const detail = rules.join(", ");
  const labelled: MenuOption[] = [
    { value: "once", label: "Yes, once" },
    { value: "session", label: "Yes, for this session's whole fleet", detail },
    { value: "always", label: "Yes, always in this folder", detail },
    { value: "no", label: "No" },
  ];
  return [...labelled.filter(({ value = "" }) => options.includes(value)), EXPLAIN];
}
