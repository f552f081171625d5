// Ways to wait, and to make something wait. To wait for an assertion to pass, use `expect.poll`.
import { setTimeout as sleep } from "node:timers/promises";
import { onTestFinished, vi } from "vitest";

type Truthy<T> = Exclude<NonNullable<T>, false>;

/** Polls until the condition returns something truthy, and returns that. Throwing counts as "not yet". */
export async function eventually<T>(condition: () => T | Promise<T>, timeoutMs = 20_000): Promise<Truthy<T>> {
  // Unlike Date, this goes on under a skippable clock.
  const deadline = performance.now() + timeoutMs;
  let cause: unknown;
  while (performance.now() < deadline) {
    try {
      const value = await condition();
      if (value) return value as Truthy<T>;
    } catch (error) {
      cause = error;
    }
    await sleep(20);
  }
  throw new Error(`Still not true after ${timeoutMs} ms: ${condition}`, { cause });
}

/** A request or a question that is never answered. */
export const never = () => new Promise<never>(() => {});

/** A point where a script stands still until the test lets it go on. */
export function gate() {
  let open = () => {};
  let arrive = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  const reached = new Promise<void>((resolve) => {
    arrive = resolve;
  });
  const before =
    <Reply>(reply: Reply) =>
    async () => {
      arrive();
      await opened;
      return reply;
    };
  return { open, reached, before };
}

/** A gate for one reply, which is not sent until the test releases it. */
export function held<Reply>(reply: Reply) {
  const { open, reached, before } = gate();
  return Object.assign(before(reply), { reached, release: open });
}

export const MINUTE = 60_000;

/** Time goes on as usual, and the function that this returns skips some of it. Call it before opening a session. */
export function skippableClock() {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  return (ms: number) => vi.advanceTimersByTimeAsync(ms);
}
