// Owns the terminal: raw mode, the size, when to paint, and putting everything back.
import { ProcessTerminal, setCapabilities } from "@earendil-works/pi-tui";
import { type Key, keyboard } from "./keyboard.ts";
import { type Frame, Painter, type Size } from "./painter.ts";

export interface Scene {
  press(key: Key): void;
  /** With `covers`, the frame is drawn on the alternate screen. With `staleInMs`, it is drawn again by then. */
  draw(size: Size): Frame & { covers?: boolean; staleInMs?: number };
}

/** Events are drawn at most this often. Keys are drawn at once. */
const FRAME_MS = 40;
const [COVER, UNCOVER] = ["\x1b[?1049h\x1b[H\x1b[2J", "\x1b[?1049l"];

export class Screen {
  readonly #terminal = new ProcessTerminal();
  readonly #hasColors = process.stdout.hasColors();
  readonly #main = new Painter(this.#hasColors);
  #cover?: Painter;
  #scene?: Scene;
  #isOpen = false;
  #paintedAt = 0;
  #next?: { at: number; timer: NodeJS.Timeout };
  readonly #restore = () => this.#release();

  constructor() {
    // A link shows where it leads, and nothing is asked of the terminal about images.
    setCapabilities({ images: null, trueColor: false, hyperlinks: false });
  }

  get height(): number {
    return this.#terminal.rows;
  }

  /** The scene follows the history of the last one, or with `clears` starts on an empty screen. */
  show(scene: Scene, clears = false): void {
    if (scene !== this.#scene && !clears) {
      this.#paint();
      this.#main.turnPage();
    }
    this.#scene = scene;
    this.#take();
    this.#paint();
  }

  /** Draws the scene again soon. */
  refresh(): void {
    this.#paintBy(this.#paintedAt + FRAME_MS);
  }

  ring(): void {
    this.#terminal.write("\x07");
  }

  /** Leaves the history on the screen, and the terminal as it was found. */
  async close(): Promise<void> {
    this.#paint();
    this.#scene = undefined;
    // A late reply to a query, or the release of a key, would otherwise land in the shell.
    if (this.#isOpen) await this.#terminal.drainInput(200, 20);
    this.#release();
  }

  #take(): void {
    if (this.#isOpen) return;
    this.#isOpen = true;
    process.once("exit", this.#restore);
    const onResize = () => {
      if (this.#cover) this.#cover.distrust();
      else this.#terminal.write(this.#main.erase());
      this.refresh();
    };
    this.#terminal.start(
      keyboard((key) => this.#press(key)),
      onResize,
    );
  }

  #release(): void {
    if (!this.#isOpen) return;
    this.#isOpen = false;
    process.off("exit", this.#restore);
    clearTimeout(this.#next?.timer);
    this.#next = undefined;
    this.#terminal.write(`${this.#cover ? UNCOVER : ""}${this.#main.erase()}\x1b[?25h`);
    this.#cover = undefined;
    this.#terminal.stop();
  }

  #press(key: Key): void {
    if (key.name === "ctrl+z") this.#suspend();
    else if (key.name === "ctrl+l") (this.#cover ?? this.#main).distrust();
    else this.#scene?.press(key);
    this.#paintBy(0);
  }

  #suspend(): void {
    this.#release();
    // The whole group, as the terminal itself would, so that a wrapper such as npm stops too. It returns after `fg`.
    process.kill(0, "SIGTSTP");
    this.#take();
  }

  #paintBy(at: number): void {
    if (!this.#isOpen || (this.#next && this.#next.at <= at)) return;
    clearTimeout(this.#next?.timer);
    this.#next = { at, timer: setTimeout(() => this.#paint(), Math.max(0, at - Date.now())) };
  }

  #paint(): void {
    clearTimeout(this.#next?.timer);
    this.#next = undefined;
    if (!this.#scene || !this.#isOpen) return;
    const size = { width: this.#terminal.columns, height: this.#terminal.rows };
    const { covers = false, staleInMs = Infinity, ...frame } = this.#scene.draw(size);
    const flip = covers === Boolean(this.#cover) ? "" : covers ? COVER : UNCOVER;
    this.#cover = covers ? (this.#cover ?? new Painter(this.#hasColors)) : undefined;
    const bytes = flip + (this.#cover ?? this.#main).paint(frame, size);
    if (bytes) this.#terminal.write(bytes);
    this.#paintedAt = Date.now();
    if (staleInMs < Infinity) this.#paintBy(this.#paintedAt + staleInMs);
  }
}
