// Turns frames into the bytes that draw them. History is written once and left to the terminal's scrollback, and only
// the lines below it are ever redrawn, so a frame costs the same however long the chat has been.
import { CURSOR_MARKER } from "@earendil-works/pi-tui";
import { clip, widthOf } from "./lines.ts";

export interface Size {
  width: number;
  height: number;
}

export interface Frame {
  /** Lines that will not change. A component appends to one array; another array starts the screen anew. */
  history: readonly string[];
  /** What follows them. Its top is cut if it is taller than the screen. */
  live: readonly string[];
}

const CLEAR_SCREEN = "\x1b[H\x1b[2J";
const CLEAR_SCROLLBACK = "\x1b[3J";
// Without wrapping, a character that the terminal finds wider than we do cannot shift the rows.
const [BEGIN, END] = ["\x1b[?2026h\x1b[?25l\x1b[?7l", "\x1b[?7h\x1b[?2026l"];
// biome-ignore lint/suspicious/noControlCharactersInRegex: the editor's marks for its cursor
const MARKS = /\x1b_[^\x07]*\x07/g;
// biome-ignore lint/suspicious/noControlCharactersInRegex: finding them is the point
const STYLES = /\x1b\[[\d;]*m/g;

export class Renderer {
  readonly #hasColors: boolean;
  #history?: readonly string[];
  #printed = 0;
  #width?: number;
  /** The live lines on the screen, and the one that the cursor is in. */
  #shown: readonly (string | undefined)[] = [];
  #row = 0;
  #isInvalid = false;

  constructor(hasColors: boolean) {
    this.#hasColors = hasColors;
  }

  render({ history, live: wanted }: Frame, { width, height }: Size): string {
    const live = wanted.slice(-height);
    const opening = this.#opening(history, width) || this.#fromTheTop(history.length - (height - live.length));
    this.#isInvalid = false;
    const lines = [...history.slice(this.#printed), ...(live.length > 0 ? live : [""])];
    const shown = this.#shown;
    if (!opening && lines.length === shown.length && lines.every((line, index) => line === shown[index])) return "";

    const rows = lines.map((line, index) => (line === shown[index] ? "" : `\x1b[2K${this.#formatLine(line, width)}`));
    const leftovers = shown.length > lines.length ? "\r\n\x1b[J\x1b[A" : "";
    const body = `${up(this.#row)}\r${rows.join("\r\n")}${leftovers}`;

    const cursorRow = live.findIndex((line) => line.includes(CURSOR_MARKER));
    const column = widthOf(live[cursorRow]?.split(CURSOR_MARKER)[0] ?? "");
    this.#shown = lines.slice(history.length - this.#printed);
    this.#row = cursorRow < 0 ? this.#shown.length - 1 : cursorRow;
    this.#printed = history.length;
    const cursor = `${up(this.#shown.length - 1 - this.#row)}\x1b[${column + 1}G${cursorRow < 0 ? "" : "\x1b[?25h"}`;
    return BEGIN + opening + body + cursor + END;
  }

  /** Erases the live lines, and leaves the cursor where they began. */
  erase(): string {
    // Erasing to the end from the top left corner would make tmux copy the screen into its scrollback.
    const bytes = `${up(this.#row)}\r\x1b[2K\x1b[C\x1b[J\r`;
    [this.#shown, this.#row] = [[], 0];
    return bytes;
  }

  /** The next frame's history follows what is on the screen, in place of replacing it. */
  startNewHistory(): void {
    [this.#history, this.#printed] = [undefined, 0];
  }

  /** The next frame writes the whole screen again, and leaves the scrollback alone. */
  invalidate(): void {
    this.#isInvalid = true;
  }

  #opening(history: readonly string[], width: number): string {
    // Terminals rewrap their lines in different ways, so after a change of width nothing on the screen can be trusted.
    const isResized = (this.#width ?? width) !== width;
    const isNew = (this.#history ?? history) !== history;
    const erased = isNew ? this.erase() : "";
    [this.#history, this.#width] = [history, width];
    if (!isResized && !isNew) return "";
    [this.#printed, this.#shown, this.#row] = [0, [], 0];
    return isResized ? CLEAR_SCREEN + CLEAR_SCROLLBACK : erased + CLEAR_SCREEN;
  }

  #fromTheTop(firstLine: number): string {
    if (!this.#isInvalid) return "";
    [this.#printed, this.#row] = [Math.min(this.#printed, Math.max(0, firstLine)), 0];
    return `\x1b[H${this.erase()}`;
  }

  #formatLine(line: string, width: number): string {
    const fitted = clip(line.replace(MARKS, "").trimEnd(), width);
    if (!this.#hasColors) return fitted.replace(STYLES, "");
    return fitted.includes("\x1b") ? `${fitted}\x1b[0m` : fitted;
  }
}

const up = (rows: number): string => (rows > 0 ? `\x1b[${rows}A` : "");
