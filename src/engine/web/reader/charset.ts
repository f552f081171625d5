// Finds a text's encoding in a browser's order: byte order mark, header, the markup's own word, then a guess.
import { isUtf8 } from "node:buffer";

const MARKS = { efbbbf: "utf-8", fffe: "utf-16le", feff: "utf-16be" };
const IN_HEADER = /charset\s*=\s*["']?([\w:.-]+)/;
const IN_MARKUP = /<(?:meta[^>]+charset|\?xml[^>]+encoding)\s*=\s*["']?([\w:.-]+)/i;

export function decode(bytes: Uint8Array, contentType: string, markup: string): string {
  const start = Buffer.from(bytes.subarray(0, 3)).toString("hex");
  const declared = [
    Object.entries(MARKS).find(([mark]) => start.startsWith(mark))?.[1],
    IN_HEADER.exec(contentType)?.[1],
    // Markup that could be read as ASCII is not UTF-16, whatever it says.
    IN_MARKUP.exec(markup)?.[1]?.replace(/^utf-16.*/i, "utf-8"),
  ].find(isKnown);
  const decoder = new TextDecoder(declared ?? (isUtf8(bytes) ? "utf-8" : "windows-1252"));
  // Without `stream`, Node 20 reads windows-1252 as Latin-1, and loses its quotes, dashes and euro sign.
  return decoder.decode(bytes, { stream: true }) + decoder.decode();
}

function isKnown(label: string | undefined): boolean {
  try {
    return label !== undefined && Boolean(new TextDecoder(label));
  } catch {
    return false;
  }
}
