// Output that a slow reader has not taken yet waits in a temporary file, so that memory stays bounded and the fleet works on.

import { randomUUID } from "node:crypto";
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Writable } from "node:stream";
import { messageOf } from "../util/index.ts";

const MAX_IN_MEMORY = 1024 * 1024;

/** Returns the function that writes to the stream. Nothing is lost or reordered. */
export function spooling(stream: Writable): (text: string) => void {
  let spool: { file: number; offset: number } | undefined;

  stream.on("drain", () => {
    while (spool && !stream.writableNeedDrain) {
      const chunk = Buffer.allocUnsafe(MAX_IN_MEMORY);
      const length = readSync(spool.file, chunk, 0, chunk.length, spool.offset);
      spool.offset += length;
      if (length > 0) stream.write(chunk.subarray(0, length));
      else spool = void closeSync(spool.file);
    }
  });

  return (text) => {
    if (!stream.writable) return;
    if (!spool && stream.writableLength < MAX_IN_MEMORY) return void stream.write(text);
    try {
      spool ??= { file: openNameless(), offset: 0 };
      writeFileSync(spool.file, text);
    } catch (cause) {
      stream.destroy(new Error(`its reader is behind, and ${messageOf(cause)}`));
    }
  };
}

/** The file goes with the process, however that ends. */
function openNameless(): number {
  const path = join(tmpdir(), `flotilla-output-${randomUUID()}`);
  const file = openSync(path, "ax+", 0o600);
  unlinkSync(path);
  return file;
}
