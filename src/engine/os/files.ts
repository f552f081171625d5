import { randomUUID } from "node:crypto";
import { readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";

const KB = 1024;

/** Throws the reason, without the path, if it is no text file within the size. */
export function readText(path: string, maxBytes: number = KB * KB): string {
  const stats = statSync(path);
  if (!stats.isFile() || stats.size > maxBytes) {
    const limit = maxBytes < KB * KB ? `${maxBytes / KB} KB` : `${maxBytes / KB / KB} MB`;
    throw new Error(`it must be a file of at most ${limit}`);
  }
  const text = new TextDecoder().decode(readFileSync(path));
  if (text.includes("\0")) throw new Error("it is not UTF-8 text");
  return text;
}

/** Replaces the file atomically. Only its owner can read it. */
export function replacePrivately(file: string, text: string, { flush = true }: { flush?: boolean } = {}): void {
  const draft = `${file}.${randomUUID()}`;
  try {
    writeFileSync(draft, text, { mode: 0o600, flag: "wx", flush });
    renameSync(draft, file);
  } finally {
    rmSync(draft, { force: true });
  }
}
