// A map's items in place of the chat: which are in sight, and what the keys do.
import {
  type Agent,
  failuresOf,
  type ItemFilter,
  isLive,
  itemIdOf,
  mapOf,
  pendingOf,
  runOf,
} from "../../../protocol/index.ts";
import { counted } from "../../../text/index.ts";
import type { Key } from "../tty/keyboard.ts";
import { joinFitting, wrapHanging } from "../tty/lines.ts";
import type { Size } from "../tty/renderer.ts";
import { attention, bad, dim } from "../tty/style.ts";
import { drawItemRows, drawMapHead, drawSelected } from "./map-rows.ts";
import { RowWindow } from "./row-window.ts";
import type { SessionHandle } from "./session-handle.ts";

const TABS: readonly (ItemFilter | undefined)[] = [undefined, "running", "pending", "completed", "failures"];
/** From this height on, the selected item's result or reason has lines of its own. */
const TALL_TABLE = 18;
const DETAIL_LINES = 2;

interface TableActions {
  open(item: string): void;
  /** Sends a slash command whose reply is not worth showing. */
  command(input: string): void;
  refresh(): void;
}

export class MapTable {
  readonly agent: Agent;
  readonly #session: SessionHandle;
  readonly #actions: TableActions;
  #window: RowWindow;
  #room = 1;
  /** A key that acts once it is pressed again. */
  #unconfirmed?: { key: string; text: string };

  constructor(session: SessionHandle, agent: Agent, filter: ItemFilter | undefined, actions: TableActions) {
    this.agent = agent;
    this.#session = session;
    this.#actions = actions;
    this.#window = new RowWindow(session, agent, filter, actions.refresh);
  }

  /** A key at an empty prompt. False if it is not the table's. */
  take({ name }: Key): boolean {
    const { filter, selected } = this.#window;
    const { id, ref } = this.agent;
    const page = this.#room;
    const steps: Record<string, number> = {
      up: -1,
      down: 1,
      pageUp: -page,
      pageDown: page,
      home: -Infinity,
      end: Infinity,
    };
    const isConfirmed = this.#unconfirmed?.key === name;
    const wasAsked = this.#unconfirmed !== undefined;
    const confirm = (verb: string, text: string) => {
      if (isConfirmed) this.#actions.command(`/map ${verb} ${ref}`);
      else this.#unconfirmed = { key: name, text };
    };
    this.#unconfirmed = undefined;
    if (steps[name]) this.#window.move(steps[name]);
    else if (name === "left" || name === "right") {
      const tabs = this.#tabs;
      this.#filterBy(tabs.at((tabs.indexOf(filter) + (name === "left" ? -1 : 1)) % tabs.length));
    } else if (name === "f") this.#filterBy(filter === "failures" ? undefined : "failures");
    else if (name === "enter" && selected) this.#actions.open(itemIdOf(id, selected.index));
    else if (name === "p" && isLive(this.agent)) this.#actions.command(`/map ${this.#pauseVerb} ${ref}`);
    else if (name === "p" && this.#pauseVerb) confirm("resume", `run ${this.#pending}`);
    else if (name === "s" && isLive(this.agent)) confirm("stop", `stop ${ref}. Its finished items stay`);
    else if (name === "r" && this.#failures > 0) confirm("retry", this.#retryText);
    else return name === "escape" && wasAsked;
    return true;
  }

  /** Exactly `height` lines. */
  draw({ width, height }: Size): { lines: string[]; staleInMs: number } {
    const { view } = this.#session;
    const { rows, selected, filter, problem } = this.#window;
    const head = drawMapHead(view.state, this.agent, { tabs: this.#tabs, filter }, width);
    const detail =
      height < TALL_TABLE ? [] : [dim("─".repeat(width)), ...exactly(DETAIL_LINES, drawSelected(selected, width))];
    this.#room = Math.max(1, height - head.length - detail.length - 1);
    const staleInMs = this.#window.keepUp(this.#room);
    const body = problem
      ? wrapHanging(bad("✗ "), bad(problem), width)
      : rows?.length === 0
        ? [dim(filter === "failures" ? "  No item has failed." : `  No item is ${filter}.`)]
        : drawItemRows(view, this.agent, rows ?? [], selected, width);
    const lines = [...head, ...exactly(this.#room, body), ...detail, this.#drawHints(width)];
    return { lines: lines.slice(-height), staleInMs };
  }

  /** `/map items` can ask for one kind of failure, which then has a tab too. */
  get #tabs(): readonly (ItemFilter | undefined)[] {
    return TABS.includes(this.#window.filter) ? TABS : [...TABS, this.#window.filter];
  }

  get #failures(): number {
    return failuresOf(mapOf(this.agent));
  }

  get #pending(): string {
    return counted(pendingOf(mapOf(this.agent)), "pending item");
  }

  get #retryText(): string {
    const { limit, next } = mapOf(this.agent);
    const rest = limit > next ? `, and go on with ${counted(limit - next, "more item")}` : "";
    return `retry ${counted(this.#failures, "item")}${rest}`;
  }

  get #pauseVerb(): "pause" | "resume" | undefined {
    if (isLive(this.agent)) return runOf(this.agent).status === "paused" ? "resume" : "pause";
    return pendingOf(mapOf(this.agent)) > 0 ? "resume" : undefined;
  }

  #filterBy(filter?: ItemFilter): void {
    this.#window = new RowWindow(this.#session, this.agent, filter, this.#actions.refresh);
  }

  #drawHints(width: number): string {
    const asked = this.#unconfirmed;
    if (asked) return attention(`  ${joinFitting([`Press ${asked.key} again to ${asked.text}.`], width - 2)}`);
    const hints = [
      "Enter open",
      this.#window.filter === "failures" ? "f all" : "f failures",
      this.#pauseVerb && `p ${this.#pauseVerb}`,
      isLive(this.agent) && "s stop",
      this.#failures > 0 && "r retry",
      "←→ filter",
      "↑↓ move",
      "/ command",
    ].filter((hint) => typeof hint === "string");
    return dim(`  ${joinFitting(hints, width - 2)}`);
  }
}

const exactly = (count: number, lines: readonly string[]): string[] =>
  Array.from({ length: count }, (_, row) => lines[row] ?? "");
