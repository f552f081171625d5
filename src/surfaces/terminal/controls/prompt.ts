// The box that the user types in.

import { type AutocompleteProvider, CURSOR_MARKER, Editor, type TUI } from "@earendil-works/pi-tui";
import {
  type ImageUpload,
  MAX_IMAGES_A_MESSAGE,
  SLASH_COMMANDS,
  type SlashCommand,
  TOO_MANY_IMAGES,
} from "../../../protocol/index.ts";
import { oneLine } from "../../../text/index.ts";
import { type Key, pasteOf } from "../tty/keyboard.ts";
import { clip, widthOf, wrapHanging } from "../tty/lines.ts";
import type { Screen } from "../tty/screen.ts";
import { accent, dim, type Style } from "../tty/style.ts";

export interface PromptSetup {
  screen: Screen;
  completion: AutocompleteProvider;
  ownCommands(): readonly SlashCommand[];
  history: { readonly entries: readonly string[]; add(text: string): void };
  onSubmit(text: string): void;
}

export interface PromptProps {
  /** Where what is typed will go, if not to the main agent. */
  title?: string;
  placeholder: string;
  style: Style;
  hasFocus: boolean;
}

/** The editor would turn a pasted tab into spaces, so a private-use character replaces it. */
const TAB = "\ue009";
/** The editor lays out all of its text at every key, unless that is a folded paste. */
const MAX_RECALLED_LENGTH = 10_000;

export const fitsHistory = (text: string): boolean => text.length <= MAX_RECALLED_LENGTH;

export class Prompt {
  #images: readonly ImageUpload[] = [];
  readonly #editor: Editor;
  readonly #ownCommands: PromptSetup["ownCommands"];

  constructor({ screen, completion, ownCommands, history, onSubmit }: PromptSetup) {
    this.#ownCommands = ownCommands;
    // All that the editor uses of its library's own screen.
    const tui = {
      requestRender: () => screen.refresh(),
      terminal: {
        get rows() {
          return screen.height;
        },
      },
    } as TUI;
    const selectList = {
      selectedPrefix: accent,
      selectedText: accent,
      description: dim,
      scrollInfo: dim,
      noMatch: dim,
    };
    const editor = new Editor(tui, { borderColor: dim, selectList }, { paddingX: 2, autocompleteMaxVisible: 6 });
    editor.setAutocompleteProvider(completion);
    for (const entry of history.entries) editor.addToHistory(shown(entry));
    editor.onSubmit = (typed) => {
      const text = typed.replaceAll(TAB, "\t");
      if (!text && this.#images.length === 0) return;
      if (text && fitsHistory(text)) {
        editor.addToHistory(typed);
        history.add(text);
      }
      onSubmit(text);
    };
    this.#editor = editor;
  }

  get text(): string {
    return this.#editor.getText();
  }

  /** With the folded pastes in full. */
  get wholeText(): string {
    return this.#editor.getExpandedText().replaceAll(TAB, "\t");
  }

  get isEmpty(): boolean {
    return this.text === "" && this.#images.length === 0;
  }

  get isCompleting(): boolean {
    return this.#editor.isShowingAutocomplete();
  }

  press({ name, text = "", data }: Key): void {
    const editor = this.#editor;
    if (name === "backspace" && this.#isAtStart) this.#images = this.#images.slice(0, -1);
    if (name === "enter" && this.isCompleting) {
      const typed = this.text.trim();
      editor.handleInput("\t");
      // Enter submits a command that is complete or unambiguous. Otherwise it only accepts the completion.
      const meant = [...SLASH_COMMANDS, ...this.#ownCommands()].filter(({ name }) => `/${name}`.startsWith(typed));
      const isName = meant.length === 1 && !this.text.endsWith(" ");
      if (this.text.trim() !== typed && !isName) return;
    }
    editor.handleInput(name === "paste" ? pasteOf(text.replaceAll("\t", TAB)).data : data);
  }

  get #isAtStart(): boolean {
    const { line, col } = this.#editor.getCursor();
    return line === 0 && col === 0;
  }

  /** Throws, and attaches none, if they are too many. */
  attach<Source>(sources: readonly Source[], read: (source: Source) => ImageUpload): void {
    if (this.#images.length + sources.length > MAX_IMAGES_A_MESSAGE) throw new Error(TOO_MANY_IMAGES);
    this.#images = [...this.#images, ...sources.map(read)];
  }

  takeImages(): ImageUpload[] {
    const images = [...this.#images];
    this.#images = [];
    return images;
  }

  clear(): void {
    this.#editor.setText("");
    this.#images = [];
  }

  replace(text: string): void {
    this.#editor.setText(fitsHistory(text) ? shown(text) : "");
    if (!fitsHistory(text)) this.press(pasteOf(text));
  }

  /** Takes an entry of the history. What was typed can be had back with ↑. */
  recall(entry: string): void {
    if (fitsHistory(this.wholeText)) this.#editor.addToHistory(shown(this.wholeText));
    this.replace(entry);
  }

  /** Puts back what could not be sent, ahead of anything typed since. */
  restore(text: string, images: readonly ImageUpload[] = []): void {
    this.#images = [...images, ...this.#images];
    if (!text) return;
    const since = this.#editor.getExpandedText();
    this.#editor.setText("");
    this.press(pasteOf(since ? `${text}\n${since}` : text));
  }

  draw(width: number, { title, placeholder, style, hasFocus }: PromptProps): string[] {
    Object.assign(this.#editor, { focused: hasFocus, borderColor: style });
    const [border = "", first = "", ...rest] = this.#editor.render(Math.max(8, width));
    const label = title && clip(`─ ${title} `, width);
    const typed = this.text ? first.slice(2) : (hasFocus ? CURSOR_MARKER : "") + dim(clip(placeholder, width - 2));
    return [
      ...this.#drawImages(width),
      label ? style(label + "─".repeat(width - widthOf(label))) : border,
      (hasFocus ? accent : dim)("› ") + typed,
      ...rest,
    ].map((line) => line.replaceAll(TAB, "⇥"));
  }

  #drawImages(width: number): string[] {
    if (this.#images.length === 0) return [];
    const names = this.#images.map(({ name }) => accent(`[${oneLine(name, 60)}]`)).join(" ");
    const hint = `${this.#isAtStart ? "" : "Home, "}Backspace removes ${this.#images.length > 1 ? "the last" : "it"}`;
    return wrapHanging(dim("  Attached: "), `${names} ${dim(`· ${hint}`)}`, width);
  }
}

const shown = (entry: string): string => (pasteOf(entry).text ?? "").replaceAll("\t", TAB);
