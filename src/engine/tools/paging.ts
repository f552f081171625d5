import { headWithin, quote, weightOf } from "../../text/index.ts";

const LEAST_ROOM = 160;

/** As much of an untrusted text as fits once it is quoted, up to the end of a line if one is near. */
export function partAt(text: string, offset: number, room: number): { part: string; lines: string[] } {
  const [rest, most] = [text.slice(offset), Math.max(room, LEAST_ROOM)];
  let part = headWithin(rest, most);
  while (weightOf(quote(part)) > most)
    part = headWithin(part, Math.floor((weightOf(part) * most) / weightOf(quote(part))));
  const lineEnd = part.lastIndexOf("\n") + 1;
  if (part.length < rest.length && lineEnd > part.length / 2) part = part.slice(0, lineEnd);
  const end = offset + part.length;
  const more = `[Characters ${offset}-${end} of ${text.length}. The rest starts at offset ${end}.]`;
  return { part, lines: [quote(part.replace(/\r?\n$/, "")), ...(end < text.length ? [more] : [])] };
}
