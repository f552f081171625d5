// Every version of a file that an agent has replaced or written, by its hash, for diffs and undoing.
import * as fs from "node:fs";
import { join } from "node:path";
import { hashOf, MAX_FILE_BYTES } from "./versions.ts";

/** A symlink is kept as these words and its target. */
export const LINK = "link to ";

export class BlobStore {
  readonly #folder: string;

  constructor(folder: string) {
    this.#folder = folder;
  }

  keep(bytes: Buffer, hash: string = hashOf(bytes)): string {
    if (fs.statSync(join(this.#folder, hash), { throwIfNoEntry: false })?.size === bytes.length) return hash;
    fs.mkdirSync(this.#folder, { recursive: true });
    fs.writeFileSync(join(this.#folder, hash), bytes);
    return hash;
  }

  /** Keeps what is at the path, unless it is too large. Undefined where there is no file or symlink. */
  keepAt(path: string): { hash?: string; mode: number } | undefined {
    const stats = lstatIfFile(path);
    if (!stats) return undefined;
    const { mode, size } = stats;
    if (stats.isSymbolicLink()) return { mode, hash: this.keep(Buffer.from(LINK + fs.readlinkSync(path))) };
    return { mode, hash: size > MAX_FILE_BYTES ? undefined : this.keep(fs.readFileSync(path)) };
  }

  /** Undefined if it was not kept, or has been damaged since. */
  read(hash: string): Buffer | undefined {
    const path = join(this.#folder, hash);
    const bytes = fs.existsSync(path) ? fs.readFileSync(path) : undefined;
    return bytes && hashOf(bytes) === hash ? bytes : undefined;
  }
}

export function lstatIfFile(path: string): fs.Stats | undefined {
  try {
    const stats = fs.lstatSync(path);
    return stats.isFile() || stats.isSymbolicLink() ? stats : undefined;
  } catch {
    // Nothing is there, or a folder above it is a file.
    return undefined;
  }
}
