// Waits that a signal can end.
import { Timeout } from "./clock.ts";

/** Stops waiting for the work, which itself goes on. */
export function unlessAborted<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    signal.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
    if (signal.aborted) abort();
  });
}

/**
 * Gives the work a signal that also fires when the time is up, and then fails with `late`.
 * Not `AbortSignal.timeout`: on Node 20, one inside `any` can be collected, and then never fires.
 */
export async function withinTime<Result>(
  { ms, late, signal }: { ms: number; late: Error; signal: AbortSignal },
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  signal.throwIfAborted();
  const clock = new AbortController();
  const timeout = new Timeout(ms, () => clock.abort(late));
  const either = AbortSignal.any([signal, clock.signal]);
  try {
    return await unlessAborted(work(either), either);
  } finally {
    timeout.clear();
  }
}
