// The process's own input and output.
import { MAX_MESSAGE_BYTES, misuse } from "../protocol/index.ts";
import { systemCodeOf } from "../util/index.ts";
import { spooling } from "./spool.ts";

const NOTICE_AFTER_MS = 2000;
const PROGRESS_MS = 20;

// A reader that has gone, such as `head`, is no reason to abandon the fleet's work.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

const reading = new AbortController();
process.stdout.once("error", (error) => {
  reading.abort();
  if (systemCodeOf(error) === "EPIPE") return;
  err(`flotilla: the output could not be written (${error.message}). flotilla export has the session.`);
  process.once("exit", () => {
    process.exitCode ||= 1;
  });
});

/** Aborted once nothing more can be written to stdout. */
export const readerGone: AbortSignal = reading.signal;

const writeOut = spooling(process.stdout);
const writeErr = spooling(process.stderr);

/** A fleet's progress comes in bursts, and each burst is one write. */
let pending = "";

function flush(): void {
  if (pending) writeErr(pending);
  pending = "";
}

/** Lines that are being redrawn stand below the cursor. */
let hasStatus = false;

function clearStatus(): void {
  if (hasStatus) writeErr("\r\x1b[J");
  hasStatus = false;
}

/** Shows lines at the bottom of a terminal, in place of the last ones. Whatever is written next erases them. */
export function status(lines: readonly string[]): void {
  if (lines.length === 0) return void clearStatus();
  const fitted = lines.map((line) => `${line.slice(0, (process.stderr.columns || 80) - 1)}\x1b[K\n`);
  writeErr(`\r${fitted.join("")}\x1b[${lines.length}A`);
  hasStatus = true;
}

export function out(line: string): void {
  flush();
  if (process.stdout.isTTY) clearStatus();
  writeOut(`${line}\n`);
}

export function err(line: string): void {
  flush();
  clearStatus();
  writeErr(`${line}\n`);
}

/** Writes to stderr within a moment, together with the lines that come meanwhile. */
export function progress(line: string): void {
  if (!pending) setTimeout(flush, PROGRESS_MS);
  pending += `${line}\n`;
}

export async function pipedInput(): Promise<string> {
  const tooLong =
    "The piped input is longer than 2 MB. Put it in a file in the workspace, and name that in the prompt.";
  const bytes = process.stdin.isTTY ? Buffer.alloc(0) : await readStdin(MAX_MESSAGE_BYTES, tooLong);
  return new TextDecoder().decode(bytes);
}

export async function readStdin(maxBytes: number, tooLong: string): Promise<Buffer> {
  const notice = setTimeout(
    () => err("flotilla: waiting for piped input to end. If there is none, add < /dev/null."),
    NOTICE_AFTER_MS,
  );
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
      bytes += chunk.length;
      if (bytes > maxBytes) throw misuse(tooLong);
      if (chunk.includes(0)) throw misuse("The piped input is binary. Pipe in UTF-8 text.");
      chunks.push(chunk);
    }
  } finally {
    clearTimeout(notice);
  }
  return Buffer.concat(chunks);
}
