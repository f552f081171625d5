// Owns the terminal: raw mode, the size, when to render, and putting everything back.
import { ProcessTerminal, setCapabilities } from "@earendil-works/pi-tui";
import { ignoringInterrupts } from "./interrupts.ts";
import { type Key, keyboard } from "./keyboard.ts";
import { type Frame, Renderer, type Size } from "./renderer.ts";

export interface Component {
  press(key: Key): void;
  /** With `staleInMs`, the frame is drawn again by then. */
  draw(size: Size): Frame & { usesAltScreen?: boolean; staleInMs?: number };
}

/** Events are drawn at most this often. Keys are drawn at once. */
const FRAME_MS = 40;
const [ENTER_ALT_SCREEN, LEAVE_ALT_SCREEN] = ["\x1b[?1049h\x1b[H\x1b[2J", "\x1b[?1049l"];

export class Screen {
  readonly #terminal = new ProcessTerminal();
  readonly #hasColors = process.stdout.hasColors();
  readonly #main = new Renderer(this.#hasColors);
  #alternate?: Renderer;
  #component?: Component;
  #isOpen = false;
  #isHandedOver = false;
  #renderedAt = 0;
  #next?: { at: number; timer: NodeJS.Timeout };
  readonly #restore = () => this.#release();

  constructor() {
    // A link shows where it leads, and nothing is asked of the terminal about images.
    setCapabilities({ images: null, trueColor: false, hyperlinks: false });
  }

  get height(): number {
    return this.#terminal.rows;
  }

  /** The component follows the history of the last one, or with `clears` starts on an empty screen. */
  show(component: Component, clears = false): void {
    if (component !== this.#component && !clears) {
      this.#render();
      this.#main.startNewHistory();
    }
    this.#component = component;
    this.#acquire();
    this.#render();
  }

  /** Draws the component again soon, and no sooner than `gapMs` after the last frame. */
  refresh(gapMs: number = FRAME_MS): void {
    this.#renderBy(this.#renderedAt + gapMs);
  }

  ring(): void {
    this.#terminal.write("\x07");
  }

  /** Asks the terminal to put the text on its clipboard (OSC 52). It does not say whether it did. */
  copy(text: string): void {
    this.#terminal.write(`\x1b]52;c;${Buffer.from(text).toString("base64")}\x07`);
  }

  /** Lets another program have the terminal until `work` is done. Agents go on meanwhile. */
  async handOver<Result>(notice: string, work: () => Promise<Result>): Promise<Result> {
    await this.#terminal.drainInput(200, 20);
    this.#release();
    this.#isHandedOver = true;
    this.#terminal.write(`\x1b[?7l${notice}\x1b[?7h `);
    try {
      return await ignoringInterrupts(work);
    } finally {
      this.#isHandedOver = false;
      this.#terminal.write("\r\x1b[2K");
      if (this.#component) this.#acquire();
      this.refresh(0);
    }
  }

  /** Leaves the history on the screen, and the terminal as it was found. */
  async close(): Promise<void> {
    this.#render();
    this.#component = undefined;
    // A late reply to a query, or the release of a key, would otherwise land in the shell.
    if (this.#isOpen) await this.#terminal.drainInput(200, 20);
    this.#release();
  }

  #acquire(): void {
    if (this.#isOpen || this.#isHandedOver) return;
    this.#isOpen = true;
    process.once("exit", this.#restore);
    const onResize = () => {
      if (this.#alternate) this.#alternate.invalidate();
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
    this.#terminal.write(`${this.#alternate ? LEAVE_ALT_SCREEN : ""}${this.#main.erase()}\x1b[?25h`);
    this.#alternate = undefined;
    this.#terminal.stop();
  }

  #press(key: Key): void {
    if (key.name === "ctrl+z") this.#suspend();
    else if (key.name === "ctrl+l") (this.#alternate ?? this.#main).invalidate();
    else this.#component?.press(key);
    this.#renderBy(0);
  }

  #suspend(): void {
    this.#release();
    // The whole group, as the terminal itself would, so that a wrapper such as npm stops too. It returns after `fg`.
    process.kill(0, "SIGTSTP");
    this.#acquire();
  }

  #renderBy(at: number): void {
    if (!this.#isOpen || (this.#next && this.#next.at <= at)) return;
    clearTimeout(this.#next?.timer);
    this.#next = { at, timer: setTimeout(() => this.#render(), Math.max(0, at - Date.now())) };
  }

  #render(): void {
    clearTimeout(this.#next?.timer);
    this.#next = undefined;
    if (!this.#component || !this.#isOpen) return;
    const size = { width: this.#terminal.columns, height: this.#terminal.rows };
    const { usesAltScreen = false, staleInMs = Infinity, ...frame } = this.#component.draw(size);
    const flip = usesAltScreen === Boolean(this.#alternate) ? "" : usesAltScreen ? ENTER_ALT_SCREEN : LEAVE_ALT_SCREEN;
    this.#alternate = usesAltScreen ? (this.#alternate ?? new Renderer(this.#hasColors)) : undefined;
    const bytes = flip + (this.#alternate ?? this.#main).render(frame, size);
    if (bytes) this.#terminal.write(bytes);
    this.#renderedAt = Date.now();
    if (staleInMs < Infinity) this.#renderBy(this.#renderedAt + staleInMs);
  }
}
