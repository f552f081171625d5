import { spawn } from "@lydell/node-pty";
import xterm from "@xterm/headless";
import { CLI } from "../environment.mjs";
import { range } from "../workload.mjs";

const SIZE = { cols: 120, rows: 40 };
const TIMEOUT_MS = 30_000;
const KILL_GRACE_MS = 2000;
/** The prompt box, and the status line under it. */
const FIRST_FRAME = /─\n›.*\n─+\n.* context/;

/** Calls `use` once the first frame is up, and ends the command after it. */
export async function withChat(world, { args = [], nodeArgs = [] }, use) {
  const terminal = openTerminal(world, [...nodeArgs, CLI, ...args]);
  try {
    const shownAt = await terminal.shows(FIRST_FRAME);
    return await use({ ...terminal, firstFrameMs: shownAt - terminal.startedAt });
  } finally {
    await terminal.close();
  }
}

function openTerminal(world, args) {
  const emulator = new xterm.Terminal({ ...SIZE, allowProposedApi: true });
  const waiters = new Set();
  const startedAt = performance.now();
  const child = spawn(process.execPath, args, { ...SIZE, ...world });
  const exited = new Promise((resolve) => child.onExit(resolve));
  // The time is taken as the bytes arrive, so the emulator's own delay is left out.
  child.onData((data) => {
    const arrivedAt = performance.now();
    emulator.write(data, () => {
      for (const waiter of waiters) waiter(arrivedAt);
    });
  });
  emulator.onData((data) => child.write(data));

  const line = (row, end) =>
    emulator.buffer.active.getLine(emulator.buffer.active.baseY + row).translateToString(false, 0, end);
  const screen = () =>
    range(SIZE.rows)
      .map((row) => line(row).trimEnd())
      .join("\n");

  /** Resolves with the time of the output that made `check` true. */
  function until(check, wanted) {
    return new Promise((resolve, reject) => {
      const fail = () => reject(new Error(`The terminal never showed ${wanted}:\n${screen().trimEnd()}`));
      const timer = setTimeout(fail, TIMEOUT_MS).unref();
      const waiter = (at) => {
        if (!check()) return;
        waiters.delete(waiter);
        clearTimeout(timer);
        resolve(at);
      };
      void exited.then(() => emulator.write("", () => waiters.has(waiter) && fail()));
      waiters.add(waiter);
      waiter(performance.now());
    });
  }

  return {
    startedAt,
    screen,
    until,
    shows: (pattern) => until(() => screen().match(pattern), pattern),
    beforeCursor: () => line(emulator.buffer.active.cursorY, emulator.buffer.active.cursorX),
    type: (text) => child.write(text),
    send: (text) => child.write(`\x1b[200~${text}\x1b[201~\r`),
    signal: (name) => child.kill(name),
    async close() {
      child.kill("SIGTERM");
      const force = setTimeout(() => child.kill("SIGKILL"), KILL_GRACE_MS);
      await exited;
      clearTimeout(force);
    },
  };
}
