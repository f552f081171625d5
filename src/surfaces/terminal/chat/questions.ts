// Which of the open questions is shown, and when it may take a key.
import { agentOf, type FleetState, type Question, questionsForUser, runOf } from "../../../protocol/index.ts";
import { oneLine } from "../../../text/index.ts";
import type { Key } from "../tty/keyboard.ts";
import { clip, joinFitting, spread } from "../tty/lines.ts";
import type { Size } from "../tty/renderer.ts";
import { attention, bold, dim } from "../tty/style.ts";
import { QuestionMenu } from "./question-menu.ts";

/** Enter is ignored until the menu has been visible, and the user has not typed, for this long. */
const INPUT_DELAY_MS = 500;

export class Questions {
  readonly #state: FleetState;
  readonly #answer: (question: Question, text: string) => void;
  readonly #postponed = new Set<Question>();
  #menu?: QuestionMenu;
  /** The agent whose conversation is on the screen. */
  #viewed = "";
  #armsAt = 0;
  #wantsText = false;

  constructor(state: FleetState, answer: (question: Question, text: string) => void) {
    this.#state = state;
    this.#answer = answer;
  }

  get shown(): Question | undefined {
    return this.#menu?.question;
  }

  /** The question that a text begun now would answer. Another agent's never takes what is typed in a viewer. */
  get listening(): Question | undefined {
    const { shown } = this;
    const isMeant = shown?.agent === this.#viewed || (this.#isArmed && !this.#isInViewer);
    return this.#wantsText || (shown?.kind === "question" && isMeant) ? shown : undefined;
  }

  get staleInMs(): number {
    return this.#menu && !this.#isArmed ? this.#armsAt - Date.now() : Infinity;
  }

  get #waiting(): Question[] {
    return questionsForUser(this.#state);
  }

  get #isArmed(): boolean {
    return Date.now() >= this.#armsAt;
  }

  get #isInViewer(): boolean {
    return this.#viewed !== this.#state.mainId;
  }

  /** The table needs the menu's keys, so there any question can be put off. */
  get #isInTable(): boolean {
    return this.#state.agents[this.#viewed]?.map !== undefined;
  }

  /** The one that is shown stays until it closes, unless the user opens an agent that has one of its own. */
  update(viewed: string): void {
    const waiting = this.#waiting;
    const own = viewed === this.#viewed ? undefined : waiting.find(({ agent }) => agent === viewed);
    this.#viewed = viewed;
    if (own && !this.#isInTable) this.#postponed.delete(own);
    const due = waiting.filter((question) => !this.#postponed.has(question));
    const next =
      due.find((each) => each === own) ??
      due.find((each) => each === this.shown) ??
      due.find(({ agent }) => agent === viewed) ??
      due[0];
    if (next === this.shown) return;
    this.#menu = next && new QuestionMenu(next);
    this.#wantsText = false;
    this.delayInput();
  }

  /** Restarts the delay, since the user is typing elsewhere and a stray Enter must not answer. */
  delayInput(): void {
    this.#armsAt = Date.now() + INPUT_DELAY_MS;
  }

  /** A key at an empty prompt. False if it is not for the menu. */
  take(key: Key): boolean {
    const menu = this.#menu;
    if (key.name === "tab" && this.#waiting.some((question) => this.#postponed.has(question))) this.#postponed.clear();
    else if (!menu) return false;
    else if (menu.move(key)) this.#wantsText = false;
    else if (key.name === "escape") return this.#escape(menu.question);
    else if (key.name !== "enter") return false;
    else if (!this.#isArmed) return true;
    else if (menu.answer) this.#answer(menu.question, menu.answer);
    else this.#wantsText = true;
    return true;
  }

  /** `isReachable` while the prompt is empty and has the keyboard. */
  draw(size: Size, isReachable: boolean): string[] {
    const { width } = size;
    const waiting = this.#waiting;
    const question = this.shown ?? waiting[0];
    if (!question) return [];
    const count = waiting.length > 1 ? `${waiting.indexOf(question) + 1} of ${waiting.length}` : "";
    const heading = this.#headingOf(question);
    if (!this.#menu) return ["", spread(heading, dim([count, "Tab shows it"].filter(Boolean).join(" · ")), width)];
    const escapeDoes = this.#canPostpone(question) ? "later" : this.#isInViewer ? "back" : "interrupt";
    const hints = this.#isArmed ? ["↑↓ move", "Enter choose", `Esc ${escapeDoes}`] : ["↑↓ move"];
    const hint = isReachable ? joinFitting(hints, width - 2) : clip("It takes keys at an empty prompt", width - 2);
    return this.#menu.draw(size, { title: spread(heading, attention(count), width), hint, isActive: isReachable });
  }

  #headingOf({ agent: id, kind }: Question): string {
    const agent = agentOf(this.#state, id);
    const isMain = id === this.#state.mainId;
    const needs = `? ${isMain ? "The main agent" : agent.ref} ${kind === "approval" ? "needs approval" : "asks"}`;
    return (
      attention(bold(needs)) +
      (isMain ? "" : ` ${dim(`· ${agent.map ? "map" : agent.kind} ·`)} ${oneLine(runOf(agent).description)}`)
    );
  }

  #canPostpone({ agent }: Question): boolean {
    return this.#isInTable || !(this.#isInViewer || agent === this.#viewed);
  }

  #escape(question: Question): boolean {
    if (this.#wantsText) this.#wantsText = false;
    else if (!this.#canPostpone(question)) return false;
    else this.#postponed.add(question);
    return true;
  }
}
