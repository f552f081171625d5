// How long each key takes to reach the screen.
import { setTimeout as sleep } from "node:timers/promises";
import { median, percentile } from "../statistics.mjs";

/** Out of step with the frames and the deltas. */
export const KEY_GAP_MS = 31;
const LINE = "typing on while they work ".repeat(4).slice(0, 100);
const CLEAR = "\x03";

export async function measureEcho(chat, lineCount) {
  const delays = [];
  for (let line = 0; line < lineCount; line++) {
    delays.push(...(await typeLine(chat)));
    chat.type(CLEAR);
    await chat.until(() => chat.beforeCursor() === "› ", "an empty prompt");
  }
  return { median: median(delays), p95: percentile(delays, 0.95), worst: Math.max(...delays) };
}

// No key waits for the echo of the last, so a stall counts against every key that falls in it.
async function typeLine(chat) {
  const echoes = [];
  for (const key of LINE) {
    const wanted = `› ${LINE.slice(0, echoes.length + 1)}`;
    const typedAt = performance.now();
    chat.type(key);
    const echo = chat.until(() => chat.beforeCursor().startsWith(wanted), wanted).then((at) => at - typedAt);
    echoes.push(echo);
    // A failure is thrown at the end of the line.
    echo.catch(() => {});
    await sleep(KEY_GAP_MS);
  }
  return Promise.all(echoes);
}
