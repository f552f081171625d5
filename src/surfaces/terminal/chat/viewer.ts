// One agent's conversation in place of the chat. It is on the alternate screen, so it does its own scrolling.
import { placeAfter } from "../../../display/index.ts";
import { type Agent, agentOf, type Transcript, transcriptOf, type View } from "../../../protocol/index.ts";
import { counted, oneLine } from "../../../text/index.ts";
import { Page } from "../page/page.ts";
import type { Key } from "../tty/keyboard.ts";
import { spread } from "../tty/lines.ts";
import type { Size } from "../tty/renderer.ts";
import { accent, attention, bold, dim, statusStyle } from "../tty/style.ts";

export class Viewer {
  readonly agent: Agent;
  readonly #view: View;
  readonly #transcript: Transcript;
  #page: Page;
  /** The first line in sight. Without one, it follows the end. */
  #top?: number;
  #last = { top: 0, room: 1 };

  constructor(view: View, id: string, expanded: boolean) {
    this.agent = agentOf(view.state, id);
    this.#view = { state: view.state, transcripts: view.transcripts };
    this.#transcript = transcriptOf(view.transcripts, id);
    this.#page = new Page(this.#view, id, { expanded });
  }

  /** What it shows. That of a finished item is not the session's own. */
  get view(): View {
    return this.#view;
  }

  /** Holds on to an item that has finished, and so has left the session's view. */
  keepItem(): void {
    const { agent } = this;
    const { state } = this.#view;
    this.#view.state = { ...state, agents: { ...state.agents, [agent.id]: agent } };
    this.#view.transcripts = { [agent.id]: this.#transcript };
  }

  get page(): Page {
    return this.#page;
  }

  toggleDetail(): void {
    this.#page = new Page(this.#view, this.agent.id, { expanded: !this.#page.expanded });
    this.follow();
  }

  follow(): void {
    this.#top = undefined;
  }

  /** False if the key does not scroll. The mouse wheel arrives as arrow keys. */
  scroll({ name }: Key, atEmptyPrompt: boolean): boolean {
    const { top, room } = this.#last;
    const byLine = atEmptyPrompt && {
      up: -1,
      home: -Infinity,
      ...(this.#top !== undefined && { down: 1, end: Infinity }),
    };
    const step = ({ pageUp: 1 - room, pageDown: room - 1, ...byLine } as Record<string, number>)[name];
    if (step !== undefined) this.#top = Math.max(0, (this.#top ?? top) + step);
    return step !== undefined;
  }

  /** Exactly `height` lines. */
  draw({ width, height }: Size): string[] {
    const settled = this.#page.settled(width);
    const live = this.#page.live({ width, height });
    const room = Math.max(1, height - 2);
    const end = Math.max(0, settled.length + live.length - room);
    if (this.#top !== undefined && this.#top >= end) this.follow();
    const top = this.#top ?? end;
    this.#last = { top, room };
    const lines = Array.from(
      { length: room },
      (_, row) => settled[top + row] ?? live[top + row - settled.length] ?? "",
    );
    if (top < end) lines[room - 1] = attention(`↓ ${counted(end - top + 1, "more line")} · End follows`);
    return [this.#title(width), dim("─".repeat(width)), ...lines];
  }

  #title(width: number): string {
    const { ref, kind, runs } = this.agent;
    const run = runs.at(-1);
    const state = run?.parent
      ? ` ${statusStyle(run.status).style(run.status + placeAfter(this.#view.state, this.agent))}`
      : "";
    const about = run?.parent ? `${oneLine(run.description)} ${dim(`· ${kind} on ${oneLine(run.model)}`)}` : dim(kind);
    const hints = ["↑ PgUp scroll", `Ctrl+O ${this.#page.expanded ? "less" : "more"}`, "Esc back"];
    return spread(
      `${accent(bold(ref))}${state} ${about}`,
      dim(hints.slice(width < 70 ? 2 : width < 110 ? 1 : 0).join(" · ")),
      width,
    );
  }
}
