// A conversation with the user outside any session, one question at a time: trust, setup, choosing a session.
import type { Menu } from "../../protocol/index.ts";
import { Field, type FieldOptions } from "./controls/field.ts";
import { Picker } from "./controls/picker.ts";
import type { Key } from "./tty/keyboard.ts";
import { clean, wrapHanging, wrapRow } from "./tty/lines.ts";
import type { Size } from "./tty/renderer.ts";
import type { Component, Screen } from "./tty/screen.ts";
import { accent, attention, bad, bold, dim, good, SPINNER_MS, spinner } from "./tty/style.ts";

type Tone = "plain" | "good" | "warning" | "bad";

const TONES: Record<Tone, string> = { plain: "", good: good("✓ "), warning: attention("! "), bad: bad("✗ ") };

interface Progress {
  /** From 0 to 1. */
  share: number;
  text: string;
}

const BAR_WIDTH = 30;

interface Control {
  press(key: Key): void;
  draw(size: Size): string[];
  spins?: boolean;
}

/** Esc and Ctrl+C answer with undefined. All text is cleaned here. */
export class Dialogs implements Component {
  readonly #screen: Screen;
  readonly #said: ((width: number) => string[])[] = [];
  #drawn = { width: 0, count: 0, lines: [] as string[] };
  #control?: Control;

  constructor(screen: Screen) {
    this.#screen = screen;
  }

  /** It stays on the screen. */
  say(text: string, tone: Tone = "plain"): void {
    const rows = clean(text).split("\n");
    this.#said.push((width) =>
      tone === "plain" ? rows.flatMap((row) => wrapRow(row, width)) : wrapHanging(TONES[tone], clean(text), width),
    );
    this.#screen.show(this);
  }

  list(items: readonly string[]): void {
    this.#said.push((width) => items.flatMap((item) => wrapHanging(dim("  • "), bold(clean(item)), width)));
    this.#screen.show(this);
  }

  choose(menu: Omit<Menu, "command">): Promise<string | undefined> {
    return this.#run((done) => new Picker(menu, (option) => done(option?.value)));
  }

  ask(
    question: string,
    { placeholder, ...options }: FieldOptions & { placeholder?: string } = {},
  ): Promise<string | undefined> {
    const field = new Field(options);
    return this.#run((done) => ({
      press(key) {
        if (isCancel(key)) done(undefined);
        else if (key.name !== "enter") field.press(key);
        else if (field.value) done(field.value);
      },
      draw({ width }) {
        const rule = dim("─".repeat(width));
        return [
          rule,
          ...wrapHanging("", bold(clean(question)), width),
          field.draw(width, placeholder),
          rule,
          dim("Enter confirm · Esc cancel"),
        ];
      },
    }));
  }

  /** Shows that work is under way, and aborts it if the user cancels. */
  during<Result>(
    label: string,
    work: (signal: AbortSignal, show: (progress: Progress) => void) => Promise<Result>,
  ): Promise<Result | undefined> {
    const cancelled = new AbortController();
    let progress: Progress | undefined;
    return this.#run<Result>((done, fail) => {
      work(cancelled.signal, (latest) => {
        progress = latest;
      }).then(done, fail);
      return {
        spins: true,
        press(key) {
          if (!isCancel(key)) return;
          done(undefined);
          cancelled.abort();
        },
        draw: ({ width }) => [
          ...wrapHanging(`${accent(spinner())} `, clean(label), width),
          ...(progress ? barOf(progress, width) : []),
        ],
      };
    });
  }

  press(key: Key): void {
    this.#control?.press(key);
  }

  draw(size: Size): ReturnType<Component["draw"]> {
    if (this.#drawn.width !== size.width) this.#drawn = { width: size.width, count: 0, lines: [] };
    const { lines, count } = this.#drawn;
    lines.push(...this.#said.slice(count).flatMap((draw) => draw(size.width)));
    this.#drawn.count = this.#said.length;
    return {
      history: lines,
      live: this.#control?.draw(size) ?? [],
      staleInMs: this.#control?.spins ? SPINNER_MS : Infinity,
    };
  }

  async #run<Result>(
    make: (done: (result?: Result) => void, fail: (error: unknown) => void) => Control,
  ): Promise<Result | undefined> {
    try {
      return await new Promise((resolve, reject) => {
        this.#control = make(resolve, reject);
        this.#screen.show(this);
      });
    } finally {
      this.#control = undefined;
    }
  }
}

function barOf({ share, text }: Progress, width: number): string[] {
  const cells = Math.min(BAR_WIDTH, Math.floor(width / 3));
  const full = Math.floor(Math.min(share, 1) * cells);
  const bar = accent("█".repeat(full)) + dim("░".repeat(cells - full));
  return wrapHanging(`  ${bar} `, `${Math.floor(share * 100)}% · ${clean(text)}`, width);
}

const isCancel = ({ name }: Key): boolean => name === "escape" || name === "ctrl+c";
