// The list under the prompt: who is on it, under which number, and what its keys do.
import { type Agent, agentOf, isLive, runOf, type View } from "../../../protocol/index.ts";
import { scrolled } from "../controls/options.ts";
import type { Key } from "../tty/keyboard.ts";
import { joinFitting } from "../tty/lines.ts";
import type { Size } from "../tty/renderer.ts";
import { dim } from "../tty/style.ts";
import { drawRows, type Row } from "./fleet-rows.ts";

const FADE_MS = 1000;
const TALL_SCREEN = 30;

interface FleetActions {
  open(agent: Agent): void;
  /** Sends a slash command whose reply is not worth showing. */
  command(input: string): void;
}

export class FleetList {
  readonly #view: View;
  readonly #actions: FleetActions;
  /** In the order of their numbers. */
  #rows: (Row & { endedAt?: number })[] = [];
  #selected?: number;
  #first = 0;

  constructor(view: View, actions: FleetActions) {
    this.#view = view;
    this.#actions = actions;
    for (const id of view.state.liveIds) this.add(id);
  }

  get hasFocus(): boolean {
    return this.#selected !== undefined;
  }

  /** When the next finished row goes. */
  get staleInMs(): number {
    return Math.min(...this.#rows.map(({ endedAt = Infinity }) => endedAt + FADE_MS - Date.now()));
  }

  /** A map stands for its items. */
  add(id: string): void {
    this.#dropFaded();
    const agent = agentOf(this.#view.state, id);
    if (agent.item || this.#rows.some((row) => row.agent === agent)) return;
    const gap = this.#rows.findIndex(({ number }, index) => number > index + 1);
    const index = gap < 0 ? this.#rows.length : gap;
    this.#keepSelection(this.#rows.toSpliced(index, 0, { number: index + 1, agent }));
  }

  /** A key at an empty prompt. False if it is not the list's. */
  take({ name }: Key): boolean {
    const numbered = /^[1-9]$/.test(name) && this.#rows.find(({ number }) => number === Number(name));
    if (numbered) this.#open(numbered.agent);
    const selects = (name === "down" || name === "left") && this.#rows.length > 0 && !this.hasFocus;
    if (selects) this.#selected = this.#first;
    return Boolean(numbered) || selects;
  }

  /** A key while the list is selected. False if it goes back to the prompt, and the selection with it. */
  press(key: Key): boolean {
    const index = this.#selected ?? 0;
    const row = this.#rows[index];
    if (!row || this.take(key)) return Boolean(row);
    const { id } = row.agent;
    const { status, pausing } = runOf(row.agent);
    switch (key.name) {
      case "up":
        this.#selected = index > 0 ? index - 1 : undefined;
        return true;
      case "down":
        this.#selected = Math.min(index + 1, this.#rows.length - 1);
        return true;
      case "left":
        return true;
      case "enter":
        this.#open(row.agent);
        return true;
      case "x":
        this.#rows = this.#rows.toSpliced(index, 1);
        this.#selected = this.#rows.length > 0 ? Math.min(index, this.#rows.length - 1) : undefined;
        return true;
      case "p":
        this.#actions.command(`/agents ${status === "paused" || pausing ? "resume" : "pause"} ${id}`);
        return true;
      case "s":
        this.#actions.command(`/agents stop ${id}`);
        return true;
      default:
        this.#selected = undefined;
        return key.name === "escape" || key.name === "right";
    }
  }

  draw({ width, height }: Size, { viewed, isDownTaken }: { viewed?: string; isDownTaken: boolean }): string[] {
    this.#dropFaded();
    const count = this.#rows.length;
    if (count === 0) return [];
    const size = height < TALL_SCREEN ? 3 : 4;
    const viewedAt = this.#rows.findIndex(({ agent }) => agent.id === viewed);
    const inSight = this.#selected ?? Math.max(0, viewedAt);
    this.#first = scrolled(this.hasFocus ? this.#first : 0, inSight, size, count);
    const hints = this.hasFocus
      ? ["Enter open", "Esc back", "p pause/resume", "s stop", "x hide", "↑↓ move"]
      : [`${isDownTaken ? "←" : "↓"} select`, "1-9 open an agent"];
    const rows = this.#rows.slice(this.#first, this.#first + size);
    return [
      dim(`  ${joinFitting(hints, width - 2)}`),
      ...drawRows(
        this.#view,
        rows,
        { selected: this.#rows[this.#selected ?? -1], viewed: this.#rows[viewedAt] },
        width,
      ),
      ...(count > size ? [dim(`  + ${count - size} more`)] : []),
    ];
  }

  #open(agent: Agent): void {
    this.#selected = undefined;
    this.#actions.open(agent);
  }

  #dropFaded(): void {
    const now = Date.now();
    for (const row of this.#rows) row.endedAt = isLive(row.agent) ? undefined : (row.endedAt ?? now);
    this.#keepSelection(this.#rows.filter(({ endedAt = now }) => now - endedAt < FADE_MS));
  }

  /** The selection never moves to another agent by itself, where a late key would stop the wrong one. */
  #keepSelection(rows: Row[]): void {
    const kept = rows.findIndex(({ agent }) => agent === this.#rows[this.#selected ?? -1]?.agent);
    this.#selected = kept < 0 ? undefined : kept;
    this.#rows = rows;
  }
}
