import { spawn } from "@lydell/node-pty";
import xterm from "@xterm/headless";
import { onTestFinished } from "vitest";
import { cliArgs } from "./cli.ts";
import { eventually } from "./wait.ts";

export const KEYS = {
  enter: "\r",
  escape: "\x1b",
  tab: "\t",
  "shift+tab": "\x1b[Z",
  "shift+enter": "\x1b[13;2u",
  backspace: "\x7f",
  up: "\x1b[A",
  down: "\x1b[B",
  right: "\x1b[C",
  left: "\x1b[D",
  home: "\x1b[H",
  end: "\x1b[F",
  pageUp: "\x1b[5~",
  pageDown: "\x1b[6~",
  ...Object.fromEntries(
    [..."acdegjkloruvwz"].map((key) => [`ctrl+${key}`, String.fromCharCode(key.charCodeAt(0) - 96)]),
  ),
};

export interface TerminalOptions {
  columns?: number;
  rows?: number;
  env?: Record<string, string>;
  speed?: number;
  /** What to run in place of Flotilla. */
  program?: string[];
}

type Pattern = string | RegExp;

const matches = (text: string, pattern: Pattern) =>
  typeof pattern === "string" ? text.includes(pattern) : pattern.test(text);

export function openTerminal(
  world: { cwd: string; env: Record<string, string | undefined> },
  args: string[] = [],
  {
    columns = 80,
    rows = 24,
    env,
    speed,
    program: [program, ...words] = [process.execPath, ...cliArgs(speed)],
  }: TerminalOptions = {},
) {
  const emulator = new xterm.Terminal({ cols: columns, rows, scrollback: 20_000, allowProposedApi: true });
  const child = spawn(program, [...words, ...args], {
    cols: columns,
    rows,
    cwd: world.cwd,
    env: { ...world.env, TERM: "xterm-256color", ...env },
  });
  const seen = { bytes: "", bells: 0 };
  let isRunning = true;
  child.onData((data) => {
    seen.bytes += data;
    emulator.write(data);
  });
  emulator.onData((data) => isRunning && child.write(data));
  emulator.onBell(() => seen.bells++);
  /** Resolves with the exit code, once all output is on the screen. */
  const exited = new Promise<number>((resolve) =>
    child.onExit(({ exitCode }) => {
      isRunning = false;
      emulator.write("", () => resolve(exitCode));
    }),
  );
  onTestFinished(async () => {
    if (isRunning) child.kill("SIGHUP");
    await exited;
  });

  function linesFrom(first: number) {
    const { active } = emulator.buffer;
    const lines = Array.from({ length: active.length - first }, (_, row) => active.getLine(first + row));
    return lines
      .map((line) => line?.translateToString().trimEnd())
      .join("\n")
      .trimEnd();
  }
  const screen = () => linesFrom(emulator.buffer.active.baseY);

  const until = (check: () => boolean, wanted: string) =>
    eventually(check, 10_000).then(screen, () => {
      throw new Error(`The screen never ${wanted}:\n${screen()}`);
    });

  return {
    child,
    emulator,
    seen,
    exited,
    screen,
    /** The scrollback, and then the screen. */
    all: () => linesFrom(0),
    /** Each resolves with the screen. */
    shows: (pattern: Pattern) => until(() => matches(screen(), pattern), `showed ${pattern}`),
    hides: (pattern: Pattern) => until(() => !matches(screen(), pattern), `lost ${pattern}`),
    type: (text: string) => child.write(text),
    /** Wait for what an Esc does before the next key, or the two are read as Alt and that key. */
    press: (...keys: (keyof typeof KEYS | `ctrl+${string}`)[]) => child.write(keys.map((key) => KEYS[key]).join("")),
    paste: (text: string) => child.write(`\x1b[200~${text}\x1b[201~`),
    /** Types a line, and presses Enter once it has been echoed. */
    async send(text: string) {
      child.write(text);
      await until(() => screen().includes(text.trim().slice(-20)), `echoed ${text}`);
      child.write(KEYS.enter);
    },
    resize(newColumns: number, newRows: number) {
      emulator.resize(newColumns, newRows);
      child.resize(newColumns, newRows);
    },
  };
}

export type Terminal = ReturnType<typeof openTerminal>;
