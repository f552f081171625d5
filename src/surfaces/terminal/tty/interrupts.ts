// Out of raw mode, a Ctrl+C that is meant for another program signals this one too.

/** Any thread may take the signal, so it can be reported after the exit of the program that it ended. */
const LATE_SIGNAL_MS = 2000;

const ignore = (): void => {};
const muted: NodeJS.SignalsListener[] = [];
let unmuting: NodeJS.Timeout | undefined;

export async function ignoringInterrupts<Result>(work: () => Promise<Result>): Promise<Result> {
  clearTimeout(unmuting);
  mute();
  try {
    return await work();
  } finally {
    unmuting = setTimeout(unmute, LATE_SIGNAL_MS).unref();
  }
}

// Each adds before it removes, since a signal with no listener ends the process.
function mute(): void {
  const listeners = process.rawListeners("SIGINT") as NodeJS.SignalsListener[];
  process.on("SIGINT", ignore);
  for (const listener of listeners) process.off("SIGINT", listener);
  muted.push(...listeners.filter((listener) => listener !== ignore));
}

function unmute(): void {
  for (const listener of muted.splice(0)) process.on("SIGINT", listener);
  process.off("SIGINT", ignore);
}
