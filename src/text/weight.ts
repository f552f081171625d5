// The room that text takes in a prompt, and cutting it to fit.
import { headOf, tailOf } from "./sanitize.ts";

export const MAX_LINES = 2000;

/** In characters of English. Other scripts take about a token a character. */
export const weightOf = (text: string): number => text.length + 3 * (text.match(/[\u0800-\uffff]/g)?.length ?? 0);

function fit(text: string, room: number, cut: (text: string, length: number) => string): string {
  let kept = cut(text, room);
  while (kept && weightOf(kept) > room) kept = cut(kept, Math.floor((kept.length * room) / weightOf(kept)));
  return kept;
}

/** The start of the text, within the room and the limit on lines. */
export const headWithin = (text: string, room: number): string =>
  fit(text, room, headOf).split("\n", MAX_LINES).join("\n");

export const tailWithin = (text: string, room: number): string =>
  fit(text, room, tailOf).split("\n").slice(-MAX_LINES).join("\n");
