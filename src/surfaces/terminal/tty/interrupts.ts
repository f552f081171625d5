// Out of raw mode, a Ctrl+C that is meant for another program signals this one too.

/** Any thread may take the signal, so it can be reported after the exit of the program that it ended. */
const LATE_SIGNAL_MS = 2000;

const ignore = (): void => {};
let muted: NodeJS.SignalsListener[] | undefined;
let unmuting: NodeJS.Timeout | undefined;

export async function ignoringInterrupts<Result>(work: () => Promise<Result>): Promise<Result> {
  clearTimeout(unmuting);
  muted ??= replaceListeners([ignore]);
  try {
    return await work();
  } finally {
    unmuting = setTimeout(() => {
      replaceListeners(muted ?? []);
      muted = undefined;
    }, LATE_SIGNAL_MS).unref();
  }
}

/** Adds before it removes, since a signal with no listener ends the process. */
function replaceListeners(next: NodeJS.SignalsListener[]): NodeJS.SignalsListener[] {
  const former = process.rawListeners("SIGINT") as NodeJS.SignalsListener[];
  for (const listener of next) process.on("SIGINT", listener);
  for (const listener of former) process.off("SIGINT", listener);
  return former;
}
