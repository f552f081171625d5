// Reads a range of lines from a file of any size, in bounded memory.
import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { closeSync, openSync, readFileSync, readSync } from "node:fs";
import { setImmediate as yieldToOthers } from "node:timers/promises";
import { refusal } from "../../protocol/index.ts";
import { headWithin, weightOf } from "../../text/index.ts";
import type { ResolvedPath } from "../../util/index.ts";
import { checkText } from "./encoding.ts";
import { finishHash, MAX_FILE_BYTES, missing, statOfFile } from "./versions.ts";

export interface PageRequest {
  /** The first line, counted from 1. */
  offset: number;
  limit: number;
  /** How much text the page may hold, by `weightOf`. */
  room: number;
  signal: AbortSignal;
}

export interface Page {
  lines: string[];
  /** Its only line was longer than the page. */
  cut: boolean;
  /** Some of its bytes are not UTF-8. A file too large to change is not checked. */
  isGarbled?: boolean;
  /** Absent for a file too large to read to its end. */
  whole?: { hash: string; lines: number };
}

const CHUNK_BYTES = 256 * 1024;
const MAX_SCANNED_BYTES = 256 * 1024 * 1024;
const LINE_NUMBER_WEIGHT = 7;

export async function readPage(resolved: ResolvedPath, request: PageRequest): Promise<Page> {
  const size = statOfFile(resolved)?.size;
  if (size === undefined) throw missing(resolved);
  const pager = new Pager(request);
  const hash = createHash("sha256");
  const decoder = new TextDecoder();
  const buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, Math.max(size, 4096)));
  // Most files take one read, which costs less than its trips to the thread pool would.
  const file = openSync(resolved.real, "r");
  try {
    for (let scanned = 0; ; ) {
      const chunk = buffer.subarray(0, readSync(file, buffer));
      if (chunk.length === 0) break;
      if (scanned === 0) checkText(resolved.name, chunk);
      scanned += chunk.length;
      hash.update(chunk);
      pager.feed(decoder.decode(chunk, { stream: true }));
      if (pager.full && Math.max(size, scanned) > MAX_FILE_BYTES) return { lines: pager.lines, cut: pager.cut };
      if (scanned > MAX_SCANNED_BYTES)
        throw refusal(`That line lies beyond the first 256 MB of ${resolved.name}. Use a command such as tail.`);
      if (chunk.length === CHUNK_BYTES) await yieldToOthers();
      request.signal.throwIfAborted();
    }
  } finally {
    closeSync(file);
  }
  pager.feed(decoder.decode());
  pager.end();
  const { lines, cut } = pager;
  const isGarbled =
    size <= MAX_FILE_BYTES && lines.some((line) => line.includes("\uFFFD")) && !isUtf8(readFileSync(resolved.real));
  return { lines, cut, isGarbled, whole: { hash: finishHash(hash), lines: pager.count } };
}

/** Counts every line, and keeps those that belong on the page. */
class Pager {
  readonly lines: string[] = [];
  count = 0;
  full = false;
  cut = false;
  readonly #request: PageRequest;
  #room: number;
  #partial = "";

  constructor(request: PageRequest) {
    this.#request = request;
    this.#room = request.room;
  }

  feed(text: string): void {
    const lines = (this.#partial + text).split("\n");
    this.#partial = (lines.pop() ?? "").slice(0, this.#request.room + 1);
    for (const line of lines) this.#add(line);
    if (this.#partial.length > this.#request.room) this.#keep(this.#partial, this.count + 1);
  }

  end(): void {
    if (this.#partial) this.#add(this.#partial);
  }

  #add(line: string): void {
    this.count += 1;
    this.#keep(line, this.count);
  }

  #keep(line: string, number: number): void {
    if (this.full || number < this.#request.offset) return;
    this.#room -= weightOf(line) + LINE_NUMBER_WEIGHT;
    this.cut = this.#room < 0 && this.lines.length === 0;
    if (this.cut) this.lines.push(headWithin(line, this.#request.room));
    else if (this.#room >= 0) this.lines.push(line.replace(/\r$/, ""));
    this.full = this.#room < 0 || this.lines.length >= this.#request.limit;
  }
}
