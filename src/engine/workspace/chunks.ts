// Cuts bytes at places that their content decides, so that two versions of a file share all chunks away from a change.

const SMALLEST = 16 * 1024;
export const LARGEST_CHUNK: number = 128 * 1024;
/** One hash in 16,384 is lower. */
const LOW_ENOUGH = 2 ** 16;
/** Older bytes have been shifted out of the hash. */
const WINDOW = 32;

/** The table of a Gear hash, as in FastCDC. Any numbers that look random do, as long as they stay the same. */
const GEAR = Int32Array.from({ length: 256 }, (_, byte) => {
  const mixed = Math.imul(byte + 1, 0x9e3779b1);
  return Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b);
});

export function chunksOf(bytes: Buffer): Buffer[] {
  const chunks: Buffer[] = [];
  for (let start = 0; start < bytes.length; ) {
    const end = endOfChunk(bytes, start);
    chunks.push(bytes.subarray(start, end));
    start = end;
  }
  return chunks;
}

/** Repetitive text may have no low hash. Cutting at its lowest, and not at a fixed size, still survives an insertion. */
function endOfChunk(bytes: Buffer, start: number): number {
  const first = start + SMALLEST;
  const last = Math.min(start + LARGEST_CHUNK, bytes.length);
  let hash = 0;
  let lowest = 2 ** 30;
  let end = last;
  for (let at = first - WINDOW; at < last; at++) {
    hash = ((hash << 1) + (GEAR[bytes[at] as number] as number)) | 0;
    if (hash >>> 2 > lowest || at < first) continue;
    lowest = hash >>> 2;
    end = at + 1;
    if (lowest < LOW_ENOUGH) return end;
  }
  return last === bytes.length ? last : end;
}
